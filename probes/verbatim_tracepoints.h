/* A provider of its own, so that 'whoheld:*' leaves it out. LTTng-UST reads this many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER whoheld_verbatim

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "probes/verbatim_tracepoints.h"

#if !defined(WH_VERBATIM_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define WH_VERBATIM_TRACEPOINTS_H

#include "probes/events.h"

#include <lttng/tracepoint.h>

// clang-format off

/* Never emitted. If it is enabled, some session has asked for everything and not for secrets. */
LTTNG_UST_TRACEPOINT_EVENT(whoheld_verbatim, wildcard, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())

LTTNG_UST_TRACEPOINT_EVENT(whoheld_verbatim, argument,
    LTTNG_UST_TP_ARGS(const struct wh_origin *, origin, uint64_t, run,
                      const struct wh_argument_event *, data),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint32_t, pid, origin->pid)
        lttng_ust_field_integer_hex(uint32_t, process, origin->process)
        lttng_ust_field_integer(uint64_t, seq, origin->seq)
        lttng_ust_field_integer_nowrite(uint64_t, run, run)
        lttng_ust_field_integer(uint32_t, index, data->index)
        lttng_ust_field_string(text, data->text)))

// clang-format on

#endif

#include <lttng/tracepoint-event.h>

/* A provider of its own, so that 'whoheld:*' leaves it out. LTTng-UST reads this many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER whoheld_requests

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "probes/requests_tracepoints.h"

#if !defined(WH_REQUESTS_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define WH_REQUESTS_TRACEPOINTS_H

#include <lttng/tracepoint.h>

// clang-format off

/* It says nothing. It counts the sessions that take it, as a keyframe does in tracepoints.h. */
LTTNG_UST_TRACEPOINT_EVENT(whoheld_requests, wanted,
    LTTNG_UST_TP_ARGS(uint64_t, run, unsigned *, takers),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer_nowrite(uint64_t, run, (--*takers, run))
        lttng_ust_field_sequence_text(char, tracer, WHOHELD_VERSION, uint8_t,
                                      (++*takers, sizeof WHOHELD_VERSION - 1))))

// clang-format on

#endif

#include <lttng/tracepoint-event.h>

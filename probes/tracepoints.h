/* LTTng-UST reads this header many times, with other meanings for its macros each time. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER whoheld

#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "probes/tracepoints.h"

#if !defined(WH_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define WH_TRACEPOINTS_H

#include "probes/events.h"

#include <lttng/tracepoint.h>

// clang-format off

#define WH_TP_LABEL(constant, label, ...) lttng_ust_field_enum_value(#label, constant)
#define WH_TP_ENUM(name) \
    LTTNG_UST_TRACEPOINT_ENUM(whoheld, name, LTTNG_UST_TP_ENUM_VALUES(WH_ENUM_##name(WH_TP_LABEL)))
WH_ENUMS(WH_TP_ENUM)

#define WH_TP_U32(name) lttng_ust_field_integer(uint32_t, name, data->name)
#define WH_TP_U64(name) lttng_ust_field_integer(uint64_t, name, data->name)
#define WH_TP_FLAG(name) lttng_ust_field_integer(uint8_t, name, data->name)
#define WH_TP_TEXT(name) lttng_ust_field_string(name, data->name ? data->name : WH_NO_TEXT)
#define WH_TP_LIST(name) \
    lttng_ust_field_sequence(uint32_t, name, data->name.items, uint16_t, data->name.length)
#define WH_TP_LABELLED(type, name) lttng_ust_field_enum(whoheld, type, uint8_t, name, data->name)
#define WH_TP_state(name) WH_TP_LABELLED(state, name)
#define WH_TP_kind(name) WH_TP_LABELLED(kind, name)
#define WH_TP_op(name) WH_TP_LABELLED(op, name)
#define WH_TP_cause(name) WH_TP_LABELLED(cause, name)
#define WH_TP_activity(name) WH_TP_LABELLED(activity, name)
#define WH_TP_measure(name) WH_TP_LABELLED(measure, name)
#define WH_TP_reason(name) WH_TP_LABELLED(reason, name)
#define WH_TP_limit(name) WH_TP_LABELLED(limit, name)
#define WH_TP_obstacle(name) WH_TP_LABELLED(obstacle, name)
#define WH_TP_action(name) WH_TP_LABELLED(action, name)
#define WH_TP_subject(name) WH_TP_LABELLED(subject, name)
#define WH_TP_source(name) WH_TP_LABELLED(source, name)
#define WH_TP_FIELD(type, name) WH_TP_##type(name)

#define WH_TP_ORIGIN \
    lttng_ust_field_integer(uint32_t, pid, origin->pid) \
    lttng_ust_field_integer_hex(uint32_t, process, origin->process) \
    lttng_ust_field_integer(uint64_t, seq, origin->seq)

#define WH_TP_EVENT(name) \
    LTTNG_UST_TRACEPOINT_EVENT(whoheld, name, \
        LTTNG_UST_TP_ARGS(const struct wh_origin *, origin, uint64_t, run, \
                          const struct wh_##name##_event *, data), \
        LTTNG_UST_TP_FIELDS( \
            WH_TP_ORIGIN \
            lttng_ust_field_integer_nowrite(uint64_t, run, run) \
            WH_FIELDS_##name(WH_TP_FIELD)))
WH_BODY_EVENTS(WH_TP_EVENT)

/*
 * A tracepoint is "enabled" even for a stopped session, or one whose filter is meant for another
 * process. LTTng evaluates all fields to run a filter, and a sequence's length once more when it
 * goes on to write the event, so `takers` ends as the number of sessions that took it.
 */
LTTNG_UST_TRACEPOINT_EVENT(whoheld, keyframe,
    LTTNG_UST_TP_ARGS(const struct wh_origin *, origin, uint64_t, run,
                      const struct wh_keyframe_event *, data, unsigned *, takers),
    LTTNG_UST_TP_FIELDS(
        WH_TP_ORIGIN
        lttng_ust_field_integer_nowrite(uint64_t, run, (--*takers, run))
        WH_FIELDS_keyframe(WH_TP_FIELD)
        lttng_ust_field_sequence_text(char, tracer, WHOHELD_VERSION, uint8_t,
                                      (++*takers, sizeof WHOHELD_VERSION - 1))))

// clang-format on

#endif

#include <lttng/tracepoint-event.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "probes/tracepoints.h"

#include "probes/provider.h"
#include "probes/requests.h"
#include "probes/verbatim.h"

#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-fork.h>

static unsigned emit_keyframe(const struct wh_origin *origin, uint64_t run,
                              const struct wh_keyframe_event *event)
{
    unsigned takers = 0;
    lttng_ust_tracepoint(whoheld, keyframe, origin, run, event, &takers);
    return takers;
}

#define EMIT_CASE(name)                                                 \
    case WH_EVENT_##name:                                               \
        lttng_ust_tracepoint(whoheld, name, origin, run, &event->name); \
        break;

static void emit(const struct wh_origin *origin, uint64_t run, const struct wh_event *event)
{
    switch (event->type) {
        WH_BODY_EVENTS(EMIT_CASE)
    default:
        break;
    }
}

static void forget_other_threads(void)
{
    lttng_ust_urcu_before_fork();
    lttng_ust_urcu_after_fork_child();
}

__attribute__((visibility("default"))) const struct wh_provider whoheld_provider = {
    .emit_keyframe = emit_keyframe,
    .emit = emit,
    .wants_verbatim = wh_verbatim_is_wanted,
    .emit_verbatim = wh_verbatim_emit,
    .wants_requests = wh_requests_are_wanted,
    .before_fork = lttng_ust_before_fork,
    .after_fork_parent = lttng_ust_after_fork_parent,
    .after_fork_child = lttng_ust_after_fork_child,
    .forget_other_threads = forget_other_threads,
    .forgetting_step = "lttng_ust_urcu_after_fork_child",
    .keeping_step = lttng_ust_urcu_after_fork_parent,
};

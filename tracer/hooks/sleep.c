#include "tracer/hooks/sleep.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/stack.h"
#include "tracer/state/wait.h"

void wh_native_sleep(struct wh_live_thread *self, const void *caller, pthread_t joined, bool timed)
{
    WH_INSIDE;
    uint64_t now = wh_now();
    if (!wh_wait_make_way(self, now))
        return;
    enum wh_kind kind = joined ? WH_KIND_THREAD : WH_KIND_NATIVE_SYNC;
    struct wh_awaited awaited = {
        .resource = wh_resource_waited_at(kind, wh_stack_push_native(0, caller)),
        .joined = joined,
        .stack = wh_native_stack(self, caller, true),
        .op = joined ? WH_OP_JOIN : WH_OP_WAIT,
        .state = WH_SYNC_WAIT,
        .timed = timed,
    };
    wh_wait_begin(self, &self->wait, &awaited, now);
}

void wh_native_wake(struct wh_live_thread *self, bool gave_up)
{
    if (!wh_current())
        return;
    WH_INSIDE;
    if (!self->wait.for_intent)
        wh_wait_end(self, &self->wait, wh_now(), gave_up);
}

#include "tracer/hooks/sleep.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/stack.h"
#include "tracer/state/wait.h"

void wh_native_sleep(struct wh_live_thread *self, struct wh_sleep sleep)
{
    WH_INSIDE;
    if (sleep.address)
        wh_fall_asleep(sleep.address);
    uint64_t now = wh_now();
    if (!wh_wait_make_way(&self->actor, now))
        return;
    enum wh_kind kind = sleep.kind;
    struct wh_awaited awaited = {
        .resource = wh_resource_waited_at(kind, wh_stack_push_native(0, sleep.caller)),
        .joined = sleep.joined,
        .stack = wh_native_stack(self, sleep.caller, true),
        .op = wh_kind_row(kind).take,
        .state = WH_SYNC_WAIT,
        .timed = sleep.timed,
    };
    wh_wait_begin(&self->actor, &self->actor.wait, &awaited, now);
}

void wh_native_wake(struct wh_live_thread *self, struct wh_sleep sleep, bool gave_up)
{
    if (!self || self != wh_current())
        return;
    WH_INSIDE;
    if (sleep.address)
        wh_wake_up(&self->actor.wait, sleep.address, !gave_up);
    if (!self->actor.wait.for_intent)
        wh_wait_end(&self->actor, &self->actor.wait, wh_now(), gave_up);
}

WH_OUT_OF_LINE void wh_native_signal(const void *address, const void *caller, enum wh_signal signal)
{
    /* Signal handlers may post, and must not be where a thread is first adopted. */
    struct wh_live_thread *self = wh_current_if_known();
    if (!self || !wh_wants_waker(address))
        return;
    WH_INSIDE;
    struct wh_waker note = {self->id, wh_native_stack(self, caller, true), wh_now()};
    wh_note_waker(address, note, signal);
}

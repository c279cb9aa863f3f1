/* The waits and holds that are open at a keyframe. */
#include "tracer/recorder/open.h"

#include "tracer/cpython/marks.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/state/gil.h"
#include "tracer/state/hold.h"
#include "tracer/state/loan.h"
#include "tracer/state/thread.h"
#include "tracer/state/wait.h"

static void settle(struct wh_lock *lock, uint64_t now)
{
    const struct wh_hold *hold = WH_LOAD(lock->hold);
    if (lock->family == WH_FAMILY_GIL) {
        if (hold)
            wh_gil_settle(lock, wh_holder_of(hold), now);
        return;
    }
    WH_GUARD(lock);
    struct wh_culprit culprit = {.thread = WH_LOAD(lock->owner), .stack = lock->owner_stack};
    if (culprit.thread)
        wh_blame(lock, &culprit, WH_LOAD(lock->hold), now);
}

void wh_settle_open_waits(uint64_t now)
{
    WH_EACH_THREAD (thread) {
        const struct wh_wait *waits[] = {&thread->wait, &thread->gil_wait};
        for (size_t i = 0; i < WH_LENGTH(waits) && WH_LOAD(thread->phase) == WH_PHASE_LIVE; i++) {
            struct wh_wait wait;
            if (wh_copy_wait(waits[i], &wait) && wait.awaited.blames && wait.listed &&
                wait.blamed_until_ns < now && wh_awaited_lock(&wait))
                settle(wait.awaited.lock, now);
        }
    }
}

static uint32_t file_holder(const struct wh_lock *lock)
{
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) >= WH_PHASE_LIVE && wh_has_file_lock(thread, lock))
            return thread->id;
    return 0;
}

static void emit_wait(const struct wh_live_thread *thread, const struct wh_wait *live)
{
    struct wh_wait wait;
    if (!wh_copy_wait(live, &wait))
        return;
    const struct wh_awaited *awaited = &wait.awaited;
    struct wh_open_wait_event event = {
        .thread = thread->id,
        .resource = wh_define_resource(awaited->resource),
        .instance = wait.instance,
        .op = awaited->op,
        .state = awaited->state,
        .start_ns = wait.start_ns,
        .stack = wh_define_stack(awaited->stack ? awaited->stack : thread->seen.stack),
        .timed = awaited->timed,
    };
    const struct wh_lock *lock = wh_awaited_lock(&wait);
    const struct wh_live_thread *joined =
        awaited->joined ? wh_thread_by_handle(awaited->joined) : NULL;
    if (joined) {
        event.holder = joined->id;
    } else if (lock && wh_resource_kind(lock->resource) == WH_KIND_FILE_LOCK) {
        event.holder = file_holder(lock);
    } else if (lock && (awaited->op != WH_OP_WAIT || WH_LOAD(thread->resumes_wait) ||
                        wh_resource_kind(lock->resource) == WH_KIND_FUTURE)) {
        /* The exit does not wait for this thread, which would be stopped as the owner was. */
        bool is_moot = lock->is_stranded && (thread->daemon || !thread->has_python_name);
        event.holder = is_moot ? 0 : WH_LOAD(lock->owner);
        event.holder_stack = event.holder ? wh_define_stack(lock->owner_stack) : 0;
        const struct wh_frame *taken_at = event.holder ? wh_frame(lock->owner_stack) : NULL;
        event.holder_in_with = taken_at && WH_LOAD(taken_at->marks) & WH_IN_WITH;
        event.executor = lock->executor;
    }
    wh_emit(&(struct wh_event){.type = WH_EVENT_open_wait, .open_wait = event});
}

uint64_t wh_hash_open(const struct wh_live_thread *thread)
{
    struct wh_wait wait;
    if (!wh_copy_wait(&thread->wait, &wait))
        return 0;
    uint64_t hash = wh_mix(0, wait.start_ns);
    const struct wh_lock *lock = wh_awaited_lock(&wait);
    if (lock && wh_resource_kind(lock->resource) == WH_KIND_FILE_LOCK)
        return wh_mix(hash, file_holder(lock));
    return lock ? wh_mix(hash, (uint64_t)WH_LOAD(lock->owner) << 32 | lock->owner_stack) : hash;
}

static void emit_hold(const struct wh_live_thread *thread, const struct wh_hold *live, bool loan)
{
    struct wh_hold hold;
    if (!wh_copy_hold(live, &hold) || (!loan && hold.released_ns))
        return;
    uint32_t resource = wh_define_resource(hold.lock->resource);
    uint32_t stack = wh_define_stack(hold.stack);
    uint32_t running = wh_define_stack(hold.running_stack ? thread->seen.stack : 0);
    WH_EMIT(open_hold, thread->id, resource, hold.instance, loan, hold.start_ns, stack, running);
}

void wh_emit_open(struct wh_live_thread *thread)
{
    emit_wait(thread, &thread->wait);
    emit_wait(thread, &thread->gil_wait);
    if (thread->phase != WH_PHASE_INHERITED)
        emit_hold(thread, &thread->gil_hold, false);
    WH_EACH_HOLD (hold, thread)
        emit_hold(thread, hold, false);
    WH_EACH_LOAN (loan, thread)
        emit_hold(thread, loan, true);
}

/* The waits and holds that are open at a keyframe. */
#include "tracer/recorder/open.h"

#include "tracer/base/clock.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/marks.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/state/blame.h"
#include "tracer/state/file_locks.h"
#include "tracer/state/gil.h"
#include "tracer/state/hold.h"
#include "tracer/state/keeper.h"
#include "tracer/state/loan.h"
#include "tracer/state/task.h"
#include "tracer/state/thread.h"

#include <linux/futex.h>

static const uint64_t LONGER_THAN_A_HAND_OVER_NS = 10 * WH_MILLISECOND;

static void settle(struct wh_instance *instance, uint64_t now)
{
    const struct wh_hold *hold = WH_LOAD(instance->hold);
    if (instance->found_by == WH_BY_GIL) {
        if (hold)
            wh_gil_settle(instance, wh_holder_of(hold), now);
        return;
    }
    WH_GUARD(instance);
    struct wh_culprit culprit = {.actor = wh_keeper_or(hold, WH_LOAD(instance->owner)),
                                 .stack = instance->owner_stack};
    if (culprit.actor)
        wh_blame(instance, &culprit, WH_LOAD(instance->hold), now);
}

/* A release is noted before it is made, and until then the lock still names that thread. */
static bool is_letting_go(const struct wh_live_actor *actor, const struct wh_instance *instance,
                          const struct wh_wait *wait)
{
    const struct wh_waker *release = &instance->waiters.last_release;
    return release->actor == actor->id &&
           release->at_ns >= wh_max(wait->start_ns, WH_LOAD(wh_clock.recording_since_ns));
}

/* A hot mutex is not traced with no session, so a hold that began then has no record. */
static void ask_for_owner(struct wh_instance *instance, const struct wh_wait *wait, uint64_t now)
{
    if (!wait->awaited.owner_tid || WH_LOAD(instance->hold) ||
        wh_since(wait->start_ns, now) < LONGER_THAN_A_HAND_OVER_NS)
        return;
    /* A release to waiters takes this too, so it is either noted already or undoes what follows. */
    WH_GUARD(instance);
    uint32_t known = WH_LOAD(instance->owner);
    pid_t tid;
    if (WH_LOAD(instance->hold) || !wh_peek(wait->awaited.owner_tid, &tid, sizeof tid))
        return;
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE && thread->tid == (tid & FUTEX_TID_MASK) &&
            thread->actor.id != known && !is_letting_go(&thread->actor, instance, wait) &&
            WH_REPLACE(instance->owner, &known, thread->actor.id))
            instance->owner_stack = 0;
}

static void settle_wait(const struct wh_wait *live, uint64_t now)
{
    struct wh_wait wait;
    if (!wh_copy_wait(live, &wait) || !wait.awaited.blames || !wh_awaited_instance(&wait))
        return;
    ask_for_owner(wait.awaited.instance, &wait, now);
    if (!wait.listed || wait.blamed_until_ns < now)
        settle(wait.awaited.instance, now);
}

void wh_settle_open_waits(uint64_t now)
{
    WH_EACH_THREAD (thread) {
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE) {
            settle_wait(&thread->actor.wait, now);
            settle_wait(&thread->gil.wait, now);
        }
    }
    WH_EACH_TASK_ACTOR (each)
        if (WH_LOAD(each->task))
            settle_wait(&each->actor.wait, now);
}

static uint32_t holder_of(const struct wh_instance *instance)
{
    if (instance->found_by == WH_BY_WAIT)
        WH_EACH_THREAD (thread)
            if (WH_LOAD(thread->phase) >= WH_PHASE_LIVE && wh_is_inside_file(thread, instance))
                return thread->actor.id;
    return wh_keeper_or(WH_LOAD(instance->hold), WH_LOAD(instance->owner));
}

static void emit_wait(const struct wh_live_actor *actor, const struct wh_wait *live,
                      uint32_t joined_task)
{
    struct wh_wait wait;
    if (!wh_copy_wait(live, &wait))
        return;
    const struct wh_awaited *awaited = &wait.awaited;
    const struct wh_live_thread *thread = actor->thread;
    struct wh_open_wait_event event = {
        .thread = actor->id,
        .resource = wh_define_resource(awaited->resource),
        .instance = wait.instance_id,
        .op = awaited->op,
        .state = awaited->state,
        .start_ns = wait.start_ns,
        .stack = wh_define_stack(awaited->stack || !thread ? awaited->stack : thread->seen.stack),
        .timed = awaited->timed,
        .holder = joined_task,
        .role = thread ? wh_running_role(thread) : 0,
    };
    const struct wh_instance *instance = wh_awaited_instance(&wait);
    const struct wh_live_thread *joined =
        awaited->joined ? wh_thread_by_handle(awaited->joined) : NULL;
    if (joined) {
        event.holder = joined->id;
    } else if (instance && (awaited->op != WH_OP_WAIT || WH_LOAD(actor->intent.resumes_wait) ||
                            wh_instance_has(instance, WH_AWAITS_WORK))) {
        /* The exit does not wait for this thread, which would be stopped as the owner was. */
        bool is_moot =
            instance->is_stranded && thread && (thread->daemon || !thread->has_python_name);
        event.holder = is_moot ? 0 : holder_of(instance);
        event.holder_stack = event.holder ? wh_define_stack(instance->owner_stack) : 0;
        const struct wh_frame *taken_at = event.holder ? wh_frame(instance->owner_stack) : NULL;
        event.holder_in_with = taken_at && WH_LOAD(taken_at->marks) & WH_IN_WITH;
        event.executor = wh_instance_has(instance, WH_AWAITS_WORK) ? instance->executor : 0;
    }
    wh_emit(&(struct wh_event){.type = WH_EVENT_open_wait, .open_wait = event});
}

uint64_t wh_hash_open(const struct wh_live_thread *thread)
{
    struct wh_wait wait;
    if (!wh_copy_wait(&thread->actor.wait, &wait))
        return 0;
    uint64_t hash = wh_mix(0, wait.start_ns);
    const struct wh_instance *instance = wh_awaited_instance(&wait);
    return instance ? wh_mix(hash, (uint64_t)holder_of(instance) << 32 | instance->owner_stack)
                    : hash;
}

/* `stack` is where the actor is now. */
static void emit_hold(const struct wh_live_actor *actor, uint32_t stack, const struct wh_hold *live,
                      bool loan)
{
    struct wh_hold hold;
    if (!wh_copy_hold(live, &hold) || (!loan && hold.released_ns))
        return;
    uint32_t resource = wh_define_resource(hold.instance->resource);
    uint32_t taken_at = wh_define_stack(hold.stack);
    uint32_t running =
        wh_define_stack(wh_keeper_of(live) || !hold.running_stack ? hold.running_stack : stack);
    WH_EMIT(open_hold, wh_keeper_or(live, actor->id), resource, hold.instance_id, loan,
            hold.start_ns, taken_at, running, .inferred = false);
}

static void emit_holds(struct wh_live_actor *actor, uint32_t stack)
{
    WH_EACH_HOLD (hold, actor)
        emit_hold(actor, stack, hold, false);
    WH_EACH_LOAN (loan, actor)
        emit_hold(actor, stack, loan, true);
}

void wh_emit_open(struct wh_live_thread *thread)
{
    struct wh_live_actor *actor = &thread->actor;
    emit_wait(actor, &actor->wait, 0);
    emit_wait(actor, &thread->gil.wait, 0);
    if (thread->phase != WH_PHASE_INHERITED)
        emit_hold(actor, thread->seen.stack, &thread->gil.hold, false);
    emit_holds(actor, thread->seen.stack);
    WH_EACH_FILE_HOLD (lock, thread)
        emit_hold(actor, thread->seen.stack, &lock->hold, false);
}

void wh_emit_open_of_task(struct wh_live_actor *actor, uint32_t stack, uint32_t joined)
{
    emit_wait(actor, &actor->wait, joined);
    emit_holds(actor, stack);
}

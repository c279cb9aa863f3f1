#include "tracer/state/wait.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/blame.h"
#include "tracer/state/loan.h"
#include "tracer/state/profile/timers.h"
#include "tracer/state/requests/serving.h"
#include "tracer/state/thread.h"
#include "tracer/state/usage.h"

WH_OUT_OF_LINE void wh_wait_begin(struct wh_live_actor *actor, struct wh_wait *wait,
                                  const struct wh_awaited *awaited, uint64_t now)
{
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)) && actor->thread && awaited->op != WH_OP_ACQUIRE &&
        awaited->op != WH_OP_PUT)
        wh_requests_put_down(actor->thread, wh_resource_id(awaited->resource));
    wait->awaited = *awaited;
    wait->actor = actor->id;
    wait->instance_id = awaited->instance ? awaited->instance->id : 0;
    wait->usage = wh_usage(actor, awaited->resource, awaited->op);
    wait->semaphore = NULL;
    wait->waker = (struct wh_waker){0};
    wait->for_intent = false;
    wait->blamed_until_ns = wait->resumed_ns = now;
    wait->earlier_ns = 0;
    wait->usage->contentions++;
    wh_stopwatch_start(&wait->usage->waited, now);
    WH_STORE(wait->start_ns, now);
    if (WH_LIKELY(actor->thread))
        wh_thread_update_state(actor->thread, now);
    if (awaited->blames && awaited->instance)
        wh_waiters_join(awaited->instance, wait, now);
}

/* One that is only paused gives its time too, since its thread may never come back to it. */
static void record(const struct wh_wait *wait, uint64_t start, uint64_t now, bool ended,
                   bool gave_up)
{
    const struct wh_awaited *awaited = &wait->awaited;
    uint64_t recording_since = WH_LOAD(wh_clock.recording_since_ns);
    uint64_t length = wait->earlier_ns + wh_since(wait->resumed_ns, now);
    uint64_t doubt = wh_min(wh_since(start, recording_since), WH_DORMANT_TICK_NS);
    enum wh_measure measure;
    if (wh_measure_of(wh_resource_kind(awaited->resource), awaited->op, &measure))
        wh_resource_measure(awaited->resource, measure, wh_since(doubt, length), ended);
    struct wh_tally_key key = {
        .type = WH_EVENT_wait_tally,
        .thread = wait->actor,
        .resource = wh_resource_id(awaited->resource),
        .op = awaited->op,
        .gave_up = gave_up && ended,
        .stack = awaited->stack,
        .other = wait->waker.actor,
        .other_stack = wait->waker.stack,
    };
    wh_tally(&key, ended, wh_since(wh_max(wait->resumed_ns, recording_since), now));
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)) && awaited->state != WH_GIL_WAIT)
        wh_requests_note_wait(wait, wh_since(wait->resumed_ns, now));
    if (!ended)
        return;
    uint64_t duration = wh_min(length, wh_since(recording_since, now));
    wh_timers_tally(wait, &key, duration);
    wh_batch_add_example(&(struct wh_event){
        .type = WH_EVENT_wait,
        .wait = {.thread = wait->actor,
                 .resource = wh_resource_id(awaited->resource),
                 .instance = wait->instance_id,
                 .op = awaited->op,
                 .state = awaited->state,
                 .start_ns = now - duration,
                 .duration_ns = duration,
                 .stack = awaited->stack,
                 .gave_up = gave_up,
                 .waker = wait->waker.actor,
                 .waker_stack = wait->waker.stack,
                 .woken_ns = wait->waker.at_ns},
    });
}

/* Returns when it stopped. */
static inline uint64_t stop(struct wh_live_actor *actor, struct wh_wait *wait, uint64_t now,
                            bool gave_up)
{
    uint64_t start = wait->start_ns;
    if (wait->awaited.blames && wait->awaited.instance)
        wh_waiters_leave(wait->awaited.instance, wait, now);
    if (gave_up || wait->awaited.crosses_processes)
        wait->waker = (struct wh_waker){0};
    else if (wait->awaited.joined && !wait->waker.actor)
        wait->waker = wh_thread_ending(wait->awaited.joined, start);
    else if (wait->waker.actor && wait->awaited.instance &&
             wait->awaited.instance->id == wait->instance_id &&
             wh_instance_has(wait->awaited.instance, WH_AWAITS_WORK))
        wait->waker.actor = WH_LOAD(wait->awaited.instance->owner) ?: wait->waker.actor;
    /* No earlier than its last charge, so that blame never exceeds the wait. */
    now = wh_max(now, wait->blamed_until_ns);
    WH_WITHDRAW(wait->start_ns);
    wh_stopwatch_stop(&wait->usage->waited, now);
    if (WH_LIKELY(actor->thread))
        wh_thread_update_state(actor->thread, now);
    return now;
}

WH_OUT_OF_LINE void wh_wait_end(struct wh_live_actor *actor, struct wh_wait *wait, uint64_t now,
                                bool gave_up)
{
    uint64_t start = wait->start_ns;
    if (!start)
        return;
    now = stop(actor, wait, now, gave_up);
    bool ended = WH_LIKELY(!wait->for_intent || !actor->intent.is_on);
    if (ended)
        wait->usage->timeouts += gave_up && wait->awaited.timed;
    else
        actor->intent.pause = (struct wh_pause){
            start, wait->earlier_ns + wh_since(wait->resumed_ns, now), wait->awaited.timed};
    if (wh_recording())
        record(wait, start, now, ended, gave_up);
}

struct wh_wait wh_wait_suspend(struct wh_live_actor *actor, uint64_t now)
{
    uint64_t start = actor->wait.start_ns;
    now = stop(actor, &actor->wait, now, false);
    if (wh_recording())
        record(&actor->wait, start, now, false, false);
    struct wh_wait so_far = actor->wait;
    so_far.start_ns = start;
    so_far.earlier_ns += wh_since(so_far.resumed_ns, now);
    so_far.resumed_ns = now;
    return so_far;
}

void wh_wait_conclude(struct wh_wait *suspended, bool gave_up)
{
    if (gave_up) {
        suspended->waker = (struct wh_waker){0};
        WH_ADD(suspended->usage->timeouts, 1);
    }
    if (wh_recording() && suspended->resumed_ns > WH_LOAD(wh_clock.recording_since_ns))
        record(suspended, suspended->start_ns, suspended->resumed_ns, true, gave_up);
}

bool wh_wait_make_way(struct wh_live_actor *actor, uint64_t now)
{
    if (actor->wait.start_ns && actor->wait.for_intent)
        return false;
    wh_wait_end(actor, &actor->wait, now, true); /* one that was left by longjmp */
    return true;
}

void wh_intent_block(struct wh_live_actor *actor, uint64_t now)
{
    if (actor->wait.start_ns && actor->wait.for_intent)
        return;
    wh_wait_end(actor, &actor->wait, now, false);
    struct wh_instance *instance = actor->intent.awaited.instance;
    if (instance && actor->intent.awaited.op == WH_OP_GET && !instance->resource->lends)
        wh_loan_drop(actor, instance, now);
    wh_wait_begin(actor, &actor->wait, &actor->intent.awaited, now);
    actor->wait.for_intent = true;
    /* After a signal it is still the same wait. */
    actor->wait.usage->contentions -= actor->intent.waited || actor->intent.resumes_wait;
    actor->intent.waited = true;
    struct wh_pause pause = actor->intent.pause;
    if (WH_UNLIKELY(pause.wait_start_ns)) {
        actor->wait.awaited.timed = pause.timed;
        actor->wait.earlier_ns = pause.waited_ns;
        WH_STORE(actor->wait.start_ns, pause.wait_start_ns);
        actor->intent.pause.wait_start_ns = 0;
    }
}

#include "tracer/state/wait.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/loan.h"
#include "tracer/state/profile/timers.h"
#include "tracer/state/thread.h"
#include "tracer/state/usage.h"

/* Bounds the work of a release. Further waiters are charged for as one. */
enum {
    MOST_LISTED = 64
};

static void advance_unlisted(struct wh_lock *lock, uint64_t now)
{
    uint64_t recording_since = WH_LOAD(wh_clock.recording_since_ns);
    if (lock->unlisted_at_ns < recording_since) {
        lock->unlisted_at_ns = recording_since;
        lock->unlisted_ns = 0;
    }
    lock->unlisted_ns += lock->unlisted_count * wh_since(lock->unlisted_at_ns, now);
    lock->unlisted_at_ns = wh_max(lock->unlisted_at_ns, now);
}

static void join_waiters(struct wh_lock *lock, struct wh_wait *wait, uint64_t now)
{
    WH_GUARD(lock);
    if (WH_UNLIKELY(lock->is_closed || lock->instance != wait->instance)) {
        wait->awaited.blames = false;
        return;
    }
    wait->listed = lock->waiter_count - lock->unlisted_count < MOST_LISTED;
    if (wait->listed) {
        wait->next = lock->waiters;
        lock->waiters = wait;
    } else {
        advance_unlisted(lock, now);
        lock->unlisted_count++;
    }
    WH_STORE(lock->waiter_count, lock->waiter_count + 1);
}

static void charge(struct wh_lock *lock, struct wh_wait *wait, const struct wh_culprit *culprit,
                   struct wh_hold *hold, uint64_t now)
{
    wait->blamed_until_ns = wh_max(wait->blamed_until_ns, WH_LOAD(wh_clock.recording_since_ns));
    uint64_t overlap = wh_since(wait->blamed_until_ns, now);
    if (culprit->sharers > 1)
        overlap = wh_min(overlap, wh_since(wh_max(wait->start_ns, culprit->held_since_ns), now) /
                                      culprit->sharers);
    wait->blamed_until_ns += overlap;
    if (!overlap || wait->thread == culprit->thread)
        return;

    struct wh_tally_key key = {
        .type = WH_EVENT_blame,
        .resource = wh_resource_id(lock->resource),
        .thread = culprit->thread,
        .other = wait->thread,
        .stack = culprit->stack,
        .cause = culprit->cause,
    };
    if (culprit->stall_ns &&
        wh_since(wh_max(wait->start_ns, culprit->held_since_ns), now) > culprit->stall_ns) {
        key.cause = WH_CAUSE_STALL;
        key.stack = culprit->stall_stack;
    }
    wh_tally(&key, culprit->releases, overlap);
    wh_timers_tally(wait, &key, overlap);

    if (hold) {
        if (overlap > hold->caused_ns / 2 || key.cause == WH_CAUSE_STALL)
            hold->cause = key.cause;
        hold->caused_ns += overlap;
    }
}

static void charge_unlisted(struct wh_lock *lock, struct wh_culprit culprit, struct wh_hold *hold,
                            uint64_t now)
{
    advance_unlisted(lock, now);
    uint64_t due = lock->unlisted_ns;
    if (culprit.sharers > 1)
        due = wh_min(due, lock->unlisted_count * wh_since(culprit.held_since_ns, now)) /
              culprit.sharers;
    culprit.sharers = 0;
    lock->unlisted_ns -= due;
    /* One stand-in, whose charge is the sum of theirs, however far back that reaches. */
    struct wh_wait crowd = {.start_ns = now + due, .blamed_until_ns = now};
    charge(lock, &crowd, &culprit, hold, now + due);
}

WH_OUT_OF_LINE void wh_blame(struct wh_lock *lock, const struct wh_culprit *culprit,
                             struct wh_hold *hold, uint64_t now)
{
    for (struct wh_wait *wait = lock->waiters; wait; wait = wait->next)
        charge(lock, wait, culprit, hold, now);
    if (WH_UNLIKELY(lock->unlisted_count || lock->unlisted_ns))
        charge_unlisted(lock, *culprit, hold, now);
}

/* A release that came before this wait was among the waiters left no note. */
static struct wh_waker last_release(const struct wh_lock *lock, const struct wh_wait *wait,
                                    uint64_t now)
{
    if (lock->last_release.at_ns >= wait->start_ns)
        return lock->last_release;
    bool is_known = lock->last_owner != wait->thread &&
                    !wh_kind_has(wh_resource_kind(lock->resource), WH_HAS_READERS);
    return is_known && lock->last_owner
               ? (struct wh_waker){.thread = lock->last_owner, .at_ns = now}
               : (struct wh_waker){0};
}

static void leave_waiters(struct wh_lock *lock, struct wh_wait *wait, uint64_t now)
{
    WH_GUARD(lock);
    if (lock->instance != wait->instance || !lock->waiter_count)
        return;
    if (!wait->waker.thread)
        wait->waker = last_release(lock, wait, now);
    struct wh_culprit owner = {.thread = WH_LOAD(lock->owner), .stack = lock->owner_stack};
    if (wait->listed) {
        struct wh_wait **link = &lock->waiters;
        while (*link && *link != wait)
            link = &(*link)->next;
        if (!*link)
            return;
        *link = wait->next;
        if (owner.thread)
            charge(lock, wait, &owner, NULL, now);
    } else {
        advance_unlisted(lock, now);
        if (owner.thread)
            charge_unlisted(lock, owner, NULL, now);
        lock->unlisted_count--;
    }
    WH_STORE(lock->waiter_count, lock->waiter_count - 1);
    if (!lock->waiter_count)
        lock->unlisted_ns = 0;
}

void wh_waits_close(struct wh_lock *lock)
{
    WH_GUARD(lock);
    lock->is_closed = true;
}

void wh_waits_detach(struct wh_lock *lock)
{
    WH_GUARD(lock);
    lock->waiters = NULL;
    lock->unlisted_count = 0;
    lock->unlisted_ns = 0;
    WH_STORE(lock->waiter_count, 0);
}

WH_OUT_OF_LINE void wh_wait_begin(struct wh_live_thread *self, struct wh_wait *wait,
                                  const struct wh_awaited *awaited, uint64_t now)
{
    wait->awaited = *awaited;
    wait->thread = self->id;
    wait->instance = awaited->lock ? awaited->lock->instance : 0;
    wait->usage = wh_usage(self, awaited->resource, awaited->op);
    wait->semaphore = NULL;
    wait->waker = (struct wh_waker){0};
    wait->for_intent = false;
    wait->blamed_until_ns = wait->resumed_ns = now;
    wait->earlier_ns = 0;
    wait->usage->contentions++;
    wh_stopwatch_start(&wait->usage->waited, now);
    WH_STORE(wait->start_ns, now);
    wh_thread_update_state(self, now);
    if (awaited->blames && awaited->lock)
        join_waiters(awaited->lock, wait, now);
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
        .thread = wait->thread,
        .resource = wh_resource_id(awaited->resource),
        .op = awaited->op,
        .gave_up = gave_up && ended,
        .stack = awaited->stack,
        .other = wait->waker.thread,
        .other_stack = wait->waker.stack,
    };
    wh_tally(&key, ended, wh_since(wh_max(wait->resumed_ns, recording_since), now));
    if (!ended)
        return;
    uint64_t duration = wh_min(length, wh_since(recording_since, now));
    wh_timers_tally(wait, &key, duration);
    wh_batch_add_example(&(struct wh_event){
        .type = WH_EVENT_wait,
        .wait = {.thread = wait->thread,
                 .resource = wh_resource_id(awaited->resource),
                 .instance = wait->instance,
                 .op = awaited->op,
                 .state = awaited->state,
                 .start_ns = now - duration,
                 .duration_ns = duration,
                 .stack = awaited->stack,
                 .gave_up = gave_up,
                 .waker = wait->waker.thread,
                 .waker_stack = wait->waker.stack,
                 .woken_ns = wait->waker.at_ns},
    });
}

WH_OUT_OF_LINE void wh_wait_end(struct wh_live_thread *self, struct wh_wait *wait, uint64_t now,
                                bool gave_up)
{
    uint64_t start = wait->start_ns;
    if (!start)
        return;
    if (wait->awaited.blames && wait->awaited.lock)
        leave_waiters(wait->awaited.lock, wait, now);
    if (gave_up || wait->awaited.crosses_processes)
        wait->waker = (struct wh_waker){0};
    else if (wait->awaited.joined && !wait->waker.thread)
        wait->waker = wh_thread_ending(wait->awaited.joined, start);
    /* No earlier than its last charge, so that blame never exceeds the wait. */
    now = wh_max(now, wait->blamed_until_ns);
    WH_WITHDRAW(wait->start_ns);
    wh_stopwatch_stop(&wait->usage->waited, now);
    wh_thread_update_state(self, now);
    bool ended = WH_LIKELY(!wait->for_intent || !self->intends);
    if (ended)
        wait->usage->timeouts += gave_up && wait->awaited.timed;
    else
        self->pause = (struct wh_pause){start, wait->earlier_ns + wh_since(wait->resumed_ns, now),
                                        wait->awaited.timed};
    if (wh_recording())
        record(wait, start, now, ended, gave_up);
}

bool wh_wait_make_way(struct wh_live_thread *self, uint64_t now)
{
    if (self->wait.start_ns && self->wait.for_intent)
        return false;
    wh_wait_end(self, &self->wait, now, true); /* one that was left by longjmp */
    return true;
}

void wh_intent_block(struct wh_live_thread *self, uint64_t now)
{
    if (self->wait.start_ns && self->wait.for_intent)
        return;
    wh_wait_end(self, &self->wait, now, false);
    struct wh_lock *lock = self->intent.lock;
    if (lock && self->intent.op == WH_OP_GET && !lock->resource->lends)
        wh_loan_drop(self, lock, now);
    wh_wait_begin(self, &self->wait, &self->intent, now);
    self->wait.for_intent = true;
    /* After a signal it is still the same wait. */
    self->wait.usage->contentions -= self->intent_waited || self->resumes_wait;
    self->intent_waited = true;
    struct wh_pause pause = self->pause;
    if (WH_UNLIKELY(pause.wait_start_ns)) {
        self->wait.awaited.timed = pause.timed;
        self->wait.earlier_ns = pause.waited_ns;
        WH_STORE(self->wait.start_ns, pause.wait_start_ns);
        self->pause.wait_start_ns = 0;
    }
}

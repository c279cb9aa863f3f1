#include "tracer/state/gil.h"

#include "probes/thresholds.h"
#include "tracer/base/clock.h"
#include "tracer/state/blame.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/thread.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

/* More CPU than this between a drop and the next take means that the program ran. */
static const uint64_t HANDOVER_CPU_NS = 200 * WH_MICROSECOND;

struct wh_gil wh_gils[WH_MOST_GILS];
uint32_t wh_gil_count;

void wh_gil_created(struct wh_live_thread *self, const struct wh_gil_layout *layout)
{
    if (wh_gil_of(layout))
        return; /* made again in a forked child */
    struct wh_live_resource *resource =
        wh_resource_get(wh_resource_key(WH_KIND_GIL, (uintptr_t)layout),
                        &(struct wh_resource_event){.kind = WH_KIND_GIL});
    wh_instance_forget(&self->actor, layout);
    struct wh_instance *lock = wh_instance_add(&self->actor, layout, WH_BY_GIL, resource);

    WH_GUARD(wh_gils);
    for (uint32_t i = 0; lock && i < WH_MOST_GILS; i++) {
        if (wh_gils[i].layout)
            continue;
        wh_gils[i] = (struct wh_gil){.instance = lock, .interval_ns = 5 * WH_MILLISECOND};
        WH_STORE(wh_gils[i].layout, layout);
        WH_STORE(wh_gil_count, wh_max(wh_gil_count, i + 1));
        return;
    }
}

void wh_gil_destroyed(struct wh_live_thread *self, struct wh_gil *gil)
{
    if (self && self->gil.is_held && self->gil.hold.instance == gil->instance) {
        self->gil.is_held = false;
        WH_WITHDRAW(self->gil.hold.instance_id);
        wh_thread_update_state(self, wh_now());
    }
    const void *layout = gil->layout;
    gil->instance->hold = NULL;
    WH_STORE(gil->layout, NULL);
    if (self)
        wh_instance_forget(&self->actor, layout);
}

uint64_t wh_gil_stall_ns(const struct wh_instance *lock)
{
    const struct wh_gil *gil = wh_gil_of(WH_LOAD(lock->address));
    return wh_shortest_stall_ns(gil ? gil->interval_ns : 0);
}

static struct wh_culprit culprit_for(const struct wh_instance *lock,
                                     const struct wh_live_thread *holder)
{
    if (WH_LOAD(holder->collection.is_on))
        return (struct wh_culprit){
            .actor = holder->id, .stack = holder->collection.stack, .cause = WH_CAUSE_GC};
    const struct wh_gil *gil = wh_gil_of(WH_LOAD(lock->address));
    return (struct wh_culprit){
        .actor = holder->id,
        .cause = gil && gil->drop_requested ? WH_CAUSE_FULL_SLICE : WH_CAUSE_HOLD,
        .stall_ns = wh_gil_stall_ns(lock),
        .held_since_ns = holder->gil.hold.start_ns,
        .stall_stack = WH_LOAD(holder->gil.hold.running_stack),
    };
}

void wh_gil_settle(struct wh_instance *lock, struct wh_live_thread *holder, uint64_t now)
{
    WH_GUARD(lock);
    struct wh_culprit culprit = culprit_for(lock, holder);
    if (WH_LOAD(lock->owner) == holder->id)
        wh_blame(lock, &culprit, &holder->gil.hold, now);
}

/*
 * A thread made to drop the GIL wants it straight back, but may lose its core before it can ask.
 * If it has neither slept nor computed since, its wait began at the drop.
 */
static bool did_nothing_since_drop(const struct wh_live_thread *self)
{
    struct wh_thread_clock clock = wh_thread_clock_read();
    return self->state == WH_OUTSIDE && self->state_since_ns == self->gil.forced.at_ns &&
           clock.cpu_ns && clock.sleeps == self->gil.forced.sleeps &&
           clock.cpu_ns - self->gil.forced.cpu_ns < HANDOVER_CPU_NS;
}

WH_COLD void wh_gil_approached(struct wh_live_thread *self)
{
    self->gil.forced.came_straight_back = did_nothing_since_drop(self);
    if (!self->gil.forced.came_straight_back)
        self->gil.forced.at_ns = 0;
}

/* The time of the forced drop if the wait began then, or else 0. */
WH_COLD static uint64_t wanted_since_drop(struct wh_live_thread *self)
{
    bool began_then = self->gil.forced.came_straight_back || did_nothing_since_drop(self);
    uint64_t dropped = self->gil.forced.at_ns;
    self->gil.forced.at_ns = 0;
    return began_then ? dropped : 0;
}

static void begin_wait(struct wh_live_thread *self, struct wh_gil *gil, uint64_t start)
{
    uint64_t interval_ns = gil->layout->interval_us * WH_MICROSECOND;
    if (gil->interval_ns != interval_ns)
        gil->interval_ns = interval_ns;
    struct wh_awaited awaited = {.resource = gil->instance->resource,
                                 .instance = gil->instance,
                                 .state = WH_GIL_WAIT,
                                 .blames = true};
    wh_wait_begin(&self->actor, &self->gil.wait, &awaited, start);
}

void wh_gil_wanted(struct wh_live_thread *self, struct wh_gil *gil)
{
    if (self->gil.wait.start_ns)
        return;
    uint64_t start = self->gil.forced.at_ns ? wanted_since_drop(self) : 0;
    begin_wait(self, gil, start ? start : wh_now());
}

static inline void begin_hold(struct wh_live_thread *self, struct wh_gil *gil,
                              struct wh_live_usage *usage, uint64_t now)
{
    struct wh_hold *hold = &self->gil.hold;
    usage->acquisitions++;
    WH_STORE(self->gil.takes, self->gil.takes + 1);
    self->gil.is_held = true;
    hold->start_ns = now;
    hold->caused_ns = 0;
    hold->cause = hold->running_votes = hold->running_stack = 0;
    WH_STORE(hold->instance_id, hold->instance->id);
    if (WH_UNLIKELY(gil->drop_requested)) /* every hook on every core reads this cache line */
        gil->drop_requested = false;
}

static inline void own(struct wh_live_thread *self, struct wh_instance *lock)
{
    WH_STORE(lock->hold, &self->gil.hold);
    lock->last_owner = self->id;
    WH_STORE(lock->owner, self->actor.id);
}

bool wh_gil_taken_simply(struct wh_live_thread *self, struct wh_gil *gil)
{
    struct wh_instance *lock = gil->instance;
    struct wh_live_usage *usage = self->gil.hold.usage;
    if (WH_UNLIKELY(self->state != WH_OUTSIDE || self->gil.forced.at_ns ||
                    self->gil.hold.instance != lock || usage->resource != lock->resource))
        return false;
    uint64_t now = wh_now_or_zero();
    if (!wh_thread_state_is_young(self, now))
        return false;
    begin_hold(self, gil, usage, now);
    wh_thread_change_state(self, WH_OUTSIDE, WH_GIL_HELD, now);
    own(self, lock);
    return true;
}

void wh_gil_taken(struct wh_live_thread *self, struct wh_gil *gil, uint32_t stack)
{
    if (WH_UNLIKELY(self->gil.forced.at_ns)) {
        uint64_t start = wanted_since_drop(self);
        if (start && !self->gil.wait.start_ns)
            begin_wait(self, gil, start);
    }

    uint64_t now = wh_now();
    struct wh_instance *lock = gil->instance;
    struct wh_live_usage *usage = wh_usage(&self->actor, lock->resource, WH_OP_ACQUIRE);
    self->gil.hold = (struct wh_hold){.instance = lock, .usage = usage};
    begin_hold(self, gil, usage, now);
    if (WH_UNLIKELY(self->gil.wait.start_ns)) {
        self->gil.wait.awaited.stack = stack;
        wh_wait_end(&self->actor, &self->gil.wait, now, false);
    } else {
        wh_thread_update_state(self, now);
    }
    own(self, lock);
}

WH_OUT_OF_LINE static void drop_to_waiters(struct wh_live_thread *self, struct wh_instance *lock,
                                           uint32_t stack, uint64_t now)
{
    WH_GUARD(lock);
    struct wh_culprit culprit = culprit_for(lock, self);
    culprit.releases = true;
    wh_blame(lock, &culprit, &self->gil.hold, now);
    lock->waiters.last_release = (struct wh_waker){self->id, stack, now};
    WH_STORE(lock->owner, 0);
}

static inline void end_hold(struct wh_live_thread *self, struct wh_instance *lock)
{
    WH_STORE(lock->owner, 0);
    lock->hold = NULL;
    WH_WITHDRAW(self->gil.hold.instance_id);
    self->gil.is_held = false;
}

bool wh_gil_dropped_simply(struct wh_live_thread *self, struct wh_gil *gil)
{
    struct wh_instance *lock = gil->instance;
    if (WH_UNLIKELY(self->state != WH_GIL_HELD || self->actor.intent.is_on ||
                    self->actor.wait.start_ns || WH_LOAD(lock->waiters.count) ||
                    self->gil.hold.caused_ns || gil->drop_requested))
        return false;
    uint64_t now = wh_now_or_zero();
    if (!wh_thread_state_is_young(self, now))
        return false;
    end_hold(self, lock);
    wh_thread_change_state(self, WH_GIL_HELD, WH_OUTSIDE, now);
    self->gil.voluntary_drops++;
    return true;
}

void wh_gil_dropped(struct wh_live_thread *self, struct wh_gil *gil, uint32_t stack)
{
    struct wh_instance *lock = gil->instance;
    if (WH_UNLIKELY(!self->gil.is_held)) {
        /* A free-threaded build turned its GIL off while this thread waited for it. */
        self->gil.forced.at_ns = 0;
        wh_wait_end(&self->actor, &self->gil.wait, wh_now(), false);
        return;
    }
    uint64_t now = wh_max(wh_now(), self->state_since_ns);
    if (WH_UNLIKELY(WH_LOAD(lock->waiters.count)) && wh_recording())
        drop_to_waiters(self, lock, stack, now);

    struct wh_hold *hold = &self->gil.hold;
    if (WH_UNLIKELY(now - hold->start_ns >= WH_MILLISECOND || hold->caused_ns))
        wh_hold_note(&self->actor, hold, now);
    end_hold(self, lock);

    /* A lock call gives up the GIL only to block. */
    bool blocks = self->actor.intent.is_on && !self->actor.intent.waited && !self->greenlets.call;
    if (WH_UNLIKELY(blocks))
        wh_intent_block(&self->actor, now);
    wh_thread_update_state(self, now);

    if (WH_LIKELY(!gil->drop_requested)) {
        self->gil.voluntary_drops++;
        return;
    }
    self->gil.forced_drops++;
    if (!blocks && wh_recording()) {
        self->gil.forced.at_ns = now;
        self->gil.forced.came_straight_back = false;
        wh_gil_handed_over(self);
    }
}

void wh_gil_handed_over(struct wh_live_thread *self)
{
    if (!self->gil.forced.at_ns)
        return;
    struct wh_thread_clock clock = wh_thread_clock_read();
    self->gil.forced.cpu_ns = clock.cpu_ns;
    self->gil.forced.sleeps = clock.sleeps;
}

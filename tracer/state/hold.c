#include "tracer/state/hold.h"

#include "tracer/base/clock.h"

#include "tracer/state/batch.h"
#include "tracer/state/notice.h"
#include "tracer/state/order.h"
#include "tracer/state/thread.h"
#include "tracer/state/wait.h"

/* Reading the clock twice is more than a fiftieth of a hold shorter than this. */
static const uint64_t BRIEF_NS = 2 * WH_MICROSECOND;

static inline void free_slot(struct wh_live_thread *self, struct wh_hold *hold, uint64_t now)
{
    uint32_t holding = self->holding & ~hold->bit;
    WH_STORE(self->holding, holding);
    WH_WITHDRAW(hold->instance);
    if (!holding)
        wh_stopwatch_stop(&self->lock_held, now);
}

/* Frees the slots of holds that other threads ended. */
WH_COLD static void reap(struct wh_live_thread *self, uint64_t last_release)
{
    (void)WH_SWAP(self->has_foreign_release, false);
    WH_EACH_HOLD (hold, self) {
        uint64_t released = WH_LOAD(hold->released_ns);
        last_release = wh_max(last_release, released);
        if (released)
            free_slot(self, hold, last_release);
    }
}

uint64_t wh_lock_held_ns(struct wh_live_thread *thread, uint64_t now)
{
    uint64_t last_release = 0;
    WH_EACH_HOLD (hold, thread) {
        uint64_t released = WH_LOAD(hold->released_ns);
        last_release = wh_max(last_release, released ? released : now);
    }
    return wh_stopwatch_read(WH_LOAD(thread->lock_held), last_release ? last_release : now);
}

static inline void own(const struct wh_live_thread *self, struct wh_lock *lock,
                       struct wh_hold *hold, uint32_t stack)
{
    lock->hold = hold;
    lock->depth = 1;
    lock->owner_stack = stack;
    lock->last_owner = self->id;
    WH_STORE(lock->owner, self->id);
}

void wh_hold_begin_simply(struct wh_live_thread *self, struct wh_lock *lock,
                          struct wh_live_usage *usage, struct wh_acquisition how, uint64_t now)
{
    uint32_t holding = self->holding;
    unsigned slot = __builtin_ctz(~holding);
    struct wh_hold *hold = &self->holds[slot];
    *hold = (struct wh_hold){.address = how.address,
                             .lock = lock,
                             .usage = usage,
                             .start_ns = now,
                             .bit = 1U << slot,
                             .earlier = how.address ? self->latest_hold : NULL,
                             .stack = how.stack,
                             .depth = 1,
                             .coarse = how.coarse,
                             .shared = how.shared};
    WH_STORE(hold->instance, lock->instance);
    if (how.address)
        self->latest_hold = hold;
    if (how.shared)
        WH_ADD(lock->readers, 1);
    else
        own(self, lock, hold, how.stack);
    wh_stopwatch_start(&usage->held, now);
    if (!holding)
        wh_stopwatch_start(&self->lock_held, now);
    else if (how.ordered)
        wh_order_check(self, lock, usage, how.stack);
    WH_STORE(self->holding, holding | 1U << slot);
}

void wh_hold_begin(struct wh_live_thread *self, struct wh_lock *lock, struct wh_live_usage *usage,
                   struct wh_acquisition how, uint64_t now)
{
    if (WH_UNLIKELY(lock->owner)) {
        /* Its release was not seen, or this is a dead thread's RLock, taken over with its id. */
        wh_hold_break(self, lock, now);
        lock->callers++; /* for good, since it may be held with no owner known */
    }
    if (WH_UNLIKELY(WH_LOAD(self->has_foreign_release)))
        reap(self, 0);
    if (WH_LIKELY(~self->holding)) {
        wh_hold_begin_simply(self, lock, usage, how, now);
        return;
    }
    wh_notice(WH_LIMIT_HOLDS);
    if (!how.shared)
        own(self, lock, NULL, how.stack);
}

WH_OUT_OF_LINE void wh_hold_note(const struct wh_live_thread *self, const struct wh_hold *hold,
                                 uint64_t now)
{
    uint64_t start = wh_max(hold->start_ns, WH_LOAD(wh_clock.recording_since_ns));
    uint64_t duration = wh_since(start, now);
    if (duration < (hold->caused_ns ? WH_SHORTEST_EXAMPLE_NS : WH_MILLISECOND))
        return;
    wh_batch_add_example(&(struct wh_event){
        .type = WH_EVENT_hold,
        .hold = {.thread = self->id,
                 .resource = wh_resource_id(hold->usage->resource),
                 .instance = hold->instance,
                 .cause = hold->cause,
                 .start_ns = start,
                 .duration_ns = duration,
                 .caused_ns = hold->caused_ns,
                 .stack = hold->stack,
                 .running_stack = WH_LOAD(hold->running_stack)},
    });
}

static void disown(struct wh_lock *lock)
{
    lock->hold = NULL;
    WH_STORE(lock->owner, 0);
}

WH_OUT_OF_LINE static void release_to_waiters(struct wh_live_thread *self, struct wh_hold *hold,
                                              uint32_t stack, uint64_t now)
{
    WH_GUARD(hold->lock);
    struct wh_culprit culprit = {.thread = self->id, .stack = hold->stack, .releases = true};
    if (hold->shared) {
        culprit.sharers = WH_LOAD(hold->lock->readers);
        culprit.held_since_ns = hold->start_ns;
    }
    wh_blame(hold->lock, &culprit, hold, now);
    hold->lock->last_release = (struct wh_waker){self->id, stack, now};
    if (hold->lock->hold == hold)
        disown(hold->lock);
}

static inline bool is_measured(const struct wh_hold *hold)
{
    return wh_recording() && hold->start_ns >= WH_LOAD(wh_clock.recording_since_ns);
}

static inline void measure(const struct wh_hold *hold, uint64_t now)
{
    if (is_measured(hold))
        wh_resource_measure(hold->usage->resource, WH_MEASURE_HOLD, now - hold->start_ns, 1);
}

static inline bool end_unless_wanted(struct wh_live_thread *self, struct wh_hold *hold,
                                     uint64_t now)
{
    if (WH_UNLIKELY(WH_LOAD(hold->lock->waiter_count) || WH_LOAD(self->has_foreign_release)))
        return false;
    disown(hold->lock);
    wh_stopwatch_stop(&hold->usage->held, now);
    free_slot(self, hold, now);
    return true;
}

bool wh_hold_end_coarsely(struct wh_live_thread *self, struct wh_hold *hold)
{
    return end_unless_wanted(self, hold, wh_max(wh_coarse_now(), hold->start_ns));
}

bool wh_hold_end_simply(struct wh_live_thread *self, struct wh_hold *hold, uint64_t now)
{
    uint64_t duration = now - hold->start_ns;
    if (WH_UNLIKELY(duration >= WH_MILLISECOND || hold->caused_ns))
        return false;
    struct wh_live_usage *usage = hold->usage;
    struct wh_live_histogram *histogram = NULL;
    if (is_measured(hold)) {
        histogram = WH_LOAD(usage->resource->histograms[WH_MEASURE_HOLD]);
        if (WH_UNLIKELY(!histogram))
            return false;
    }
    if (!end_unless_wanted(self, hold, now))
        return false;
    usage->brief_holds += duration < BRIEF_NS;
    if (histogram)
        wh_histogram_add(histogram, duration, 1);
    return true;
}

void wh_hold_end(struct wh_live_thread *self, struct wh_hold *hold, uint32_t stack)
{
    struct wh_lock *lock = hold->lock;
    if (self->latest_hold == hold)
        self->latest_hold = hold->earlier;
    uint64_t now = wh_max(hold->coarse ? wh_coarse_now() : wh_now(), hold->start_ns);
    if (WH_LIKELY(lock->instance == hold->instance)) {
        if (WH_UNLIKELY(WH_LOAD(lock->waiter_count)))
            release_to_waiters(self, hold, stack, hold->coarse ? wh_now() : now);
        else if (lock->hold == hold)
            disown(lock);
        if (hold->shared)
            WH_ADD(lock->readers, -1);
    }

    wh_stopwatch_stop(&hold->usage->held, now);
    if (!hold->coarse) {
        hold->usage->brief_holds += now - hold->start_ns < BRIEF_NS;
        measure(hold, now);
        if (WH_UNLIKELY(now - hold->start_ns >= WH_MILLISECOND || hold->caused_ns))
            wh_hold_note(self, hold, now);
    }
    free_slot(self, hold, now);
    if (WH_UNLIKELY(WH_LOAD(self->has_foreign_release)))
        reap(self, now);
}

/* Holds lie in their threads' records. */
struct wh_live_thread *wh_holder_of(const struct wh_hold *hold)
{
    return wh_slab_record(&wh_threads, wh_slab_number(&wh_threads, hold));
}

WH_COLD void wh_hold_break(struct wh_live_thread *self, struct wh_lock *lock, uint64_t now)
{
    WH_GUARD(lock);
    struct wh_hold *hold = lock->hold;
    if (hold && (WH_LOAD(hold->instance) != lock->instance || hold->released_ns))
        hold = NULL;
    struct wh_culprit culprit = {
        .thread = lock->owner, .stack = lock->owner_stack, .releases = true};
    if (culprit.thread)
        wh_blame(lock, &culprit, hold, now);
    lock->last_release = (struct wh_waker){.thread = self ? self->id : 0, .at_ns = now};
    disown(lock);
    if (!hold)
        return;

    struct wh_live_thread *holder = wh_holder_of(hold);
    now = wh_max(now, hold->start_ns);
    WH_ADD(hold->usage->held_stops, wh_stopwatch_stop_term(now));
    WH_ADD(hold->usage->foreign_releases, holder != self);
    if (!hold->coarse) {
        measure(hold, now);
        wh_hold_note(holder, hold, now);
    }
    WH_STORE(hold->released_ns, now);
    WH_STORE(holder->has_foreign_release, true);
}

void wh_holds_abandon(struct wh_live_thread *self, uint64_t now, bool by_exit)
{
    reap(self, 0);
    WH_EACH_HOLD (hold, self) {
        WH_GUARD(hold->lock);
        if (hold->lock->hold == hold) {
            hold->lock->hold = NULL;
            if (by_exit)
                hold->lock->is_stranded = true;
        }
        if (!hold->released_ns) {
            wh_stopwatch_stop(&hold->usage->held, now);
            hold->usage->abandoned += !by_exit;
        }
        free_slot(self, hold, now);
    }
}

#include "tracer/state/hold.h"

#include "tracer/base/clock.h"

#include "tracer/state/batch.h"
#include "tracer/state/blame.h"
#include "tracer/state/keeper.h"
#include "tracer/state/notice.h"
#include "tracer/state/order.h"
#include "tracer/state/role.h"
#include "tracer/state/thread.h"

/* Reading the clock twice is more than a fiftieth of a hold shorter than this. */
static const uint64_t BRIEF_NS = 2 * WH_MICROSECOND;

static const uint64_t SEVERAL_TICKS_NS = 30 * WH_MILLISECOND;

/* The coarse clock is half a tick behind, so what starts on one clock must stop on it too. */
WH_COLD static uint64_t on_other_clock(const struct wh_hold *hold, uint64_t now)
{
    if (!hold->coarse)
        return wh_min(now, wh_coarse_now());
    return now < wh_coarse_now() ? now : wh_now();
}

static inline void free_slot(struct wh_live_actor *actor, struct wh_hold *hold, uint64_t now)
{
    uint32_t holding = actor->holding & ~hold->bit;
    WH_STORE(actor->holding, holding);
    WH_WITHDRAW(hold->instance_id);
    if (holding)
        return;
    if (WH_UNLIKELY(hold->coarse != actor->lock_held_is_coarse))
        now = on_other_clock(hold, now);
    wh_stopwatch_stop(&actor->lock_held, now);
}

/* Frees the slots of holds that other threads ended. */
WH_COLD static void reap(struct wh_live_actor *actor, uint64_t last_release)
{
    (void)WH_SWAP(actor->has_foreign_release, false);
    WH_EACH_HOLD (hold, actor) {
        uint64_t released = WH_LOAD(hold->released_ns);
        last_release = wh_max(last_release, released);
        if (released)
            free_slot(actor, hold, last_release);
    }
}

uint64_t wh_lock_held_ns(struct wh_live_actor *actor, uint64_t now)
{
    uint64_t last_release = 0;
    WH_EACH_HOLD (hold, actor) {
        uint64_t released = WH_LOAD(hold->released_ns);
        last_release = wh_max(last_release, released ? released : now);
    }
    return wh_stopwatch_read(WH_LOAD(actor->lock_held), last_release ? last_release : now);
}

static inline void own(const struct wh_live_actor *actor, struct wh_instance *lock,
                       struct wh_hold *hold, uint32_t stack)
{
    lock->hold = hold;
    lock->depth = 1;
    lock->owner_stack = stack;
    lock->last_owner = actor->id;
    WH_STORE(lock->owner, actor->id);
}

void wh_hold_begin_simply(struct wh_live_actor *actor, struct wh_instance *lock,
                          struct wh_live_usage *usage, struct wh_acquisition how, uint64_t now)
{
    uint32_t holding = actor->holding;
    unsigned slot = __builtin_ctz(~holding);
    struct wh_hold *hold = &actor->holds[slot];
    *hold = (struct wh_hold){.address = how.address,
                             .instance = lock,
                             .usage = usage,
                             .start_ns = now,
                             .bit = 1U << slot,
                             .earlier = how.address ? actor->latest_hold : NULL,
                             .stack = how.stack,
                             .depth = 1,
                             .coarse = how.coarse,
                             .shared = how.shared};
    WH_STORE(hold->instance_id, lock->id);
    if (how.address)
        actor->latest_hold = hold;
    if (how.shared)
        WH_ADD(lock->readers, 1);
    else
        own(actor, lock, hold, how.stack);
    wh_stopwatch_start(&usage->held, now);
    if (!holding) {
        wh_stopwatch_start(&actor->lock_held, now);
        actor->lock_held_is_coarse = how.coarse;
    } else if (how.ordered) {
        wh_order_check(actor, lock, usage, how.stack);
    }
    WH_STORE(actor->holding, holding | 1U << slot);
}

void wh_hold_begin(struct wh_live_actor *actor, struct wh_instance *lock,
                   struct wh_live_usage *usage, struct wh_acquisition how, uint64_t now)
{
    if (WH_UNLIKELY(lock->owner)) {
        /* Its release was not seen, or this is a dead thread's RLock, taken over with its id. */
        wh_hold_break(actor, lock, now);
        lock->may_be_held_unseen = true;
    }
    if (WH_UNLIKELY(WH_LOAD(actor->has_foreign_release)))
        reap(actor, 0);
    if (WH_LIKELY(~actor->holding)) {
        wh_hold_begin_simply(actor, lock, usage, how, now);
        return;
    }
    wh_notice(WH_LIMIT_HOLDS);
    if (!how.shared)
        own(actor, lock, NULL, how.stack);
}

WH_OUT_OF_LINE void wh_hold_note(const struct wh_live_actor *actor, const struct wh_hold *hold,
                                 uint64_t now)
{
    uint64_t start = wh_max(hold->start_ns, WH_LOAD(wh_clock.recording_since_ns));
    uint64_t duration = wh_since(start, now);
    if (duration < (hold->caused_ns ? WH_SHORTEST_EXAMPLE_NS : WH_MILLISECOND))
        return;
    wh_batch_add_example(&(struct wh_event){
        .type = WH_EVENT_hold,
        .hold = {.thread = wh_keeper_or(hold, actor->id),
                 .resource = wh_resource_id(hold->usage->resource),
                 .instance = hold->instance_id,
                 .cause = hold->cause,
                 .start_ns = start,
                 .duration_ns = duration,
                 .caused_ns = hold->caused_ns,
                 .stack = hold->stack,
                 .running_stack = WH_LOAD(hold->running_stack)},
    });
}

static void disown(struct wh_instance *lock)
{
    lock->hold = NULL;
    WH_STORE(lock->owner, 0);
}

WH_OUT_OF_LINE static void release_to_waiters(struct wh_live_actor *actor, struct wh_hold *hold,
                                              uint32_t stack, uint64_t now)
{
    WH_GUARD(hold->instance);
    struct wh_culprit culprit = {
        .actor = wh_keeper_or(hold, actor->id), .stack = hold->stack, .releases = true};
    if (hold->shared) {
        culprit.sharers = WH_LOAD(hold->instance->readers);
        culprit.held_since_ns = hold->start_ns;
    }
    wh_blame(hold->instance, &culprit, hold, now);
    hold->instance->waiters.last_release = (struct wh_waker){culprit.actor, stack, now};
    if (hold->instance->hold == hold)
        disown(hold->instance);
}

/* Whether its length says nothing by itself, and counts only in a sum. */
static inline bool is_rough(const struct wh_hold *hold, uint64_t now)
{
    return hold->coarse && now - hold->start_ns < SEVERAL_TICKS_NS;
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

static inline bool end_unless_wanted(struct wh_live_actor *actor, struct wh_hold *hold,
                                     uint64_t now)
{
    if (WH_UNLIKELY(WH_LOAD(hold->instance->waiters.count) || WH_LOAD(actor->has_foreign_release)))
        return false;
    disown(hold->instance);
    wh_stopwatch_stop(&hold->usage->held, now);
    free_slot(actor, hold, now);
    return true;
}

bool wh_hold_end_simply(struct wh_live_actor *actor, struct wh_hold *hold)
{
    if (hold->coarse) {
        uint64_t tick = wh_max(wh_coarse_now(), hold->start_ns);
        return WH_LIKELY(is_rough(hold, tick)) && end_unless_wanted(actor, hold, tick);
    }
    uint64_t now = wh_now_or_zero();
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
    if (!end_unless_wanted(actor, hold, now))
        return false;
    usage->brief_holds += duration < BRIEF_NS;
    if (histogram)
        wh_histogram_add(histogram, duration, 1);
    return true;
}

void wh_hold_end(struct wh_live_actor *actor, struct wh_hold *hold, uint32_t stack)
{
    struct wh_instance *lock = hold->instance;
    if (actor->latest_hold == hold)
        actor->latest_hold = hold->earlier;
    uint64_t now = wh_max(hold->coarse ? wh_coarse_now() : wh_now(), hold->start_ns);
    if (WH_LIKELY(lock->id == hold->instance_id)) {
        if (WH_UNLIKELY(WH_LOAD(lock->waiters.count)))
            release_to_waiters(actor, hold, stack, hold->coarse ? wh_now() : now);
        else if (lock->hold == hold)
            disown(lock);
        if (hold->shared)
            WH_ADD(lock->readers, -1);
    }

    wh_stopwatch_stop(&hold->usage->held, now);
    if (!is_rough(hold, now)) {
        hold->usage->brief_holds += now - hold->start_ns < BRIEF_NS;
        measure(hold, now);
        if (WH_UNLIKELY(now - hold->start_ns >= WH_MILLISECOND || hold->caused_ns))
            wh_hold_note(actor, hold, now);
    }
    free_slot(actor, hold, now);
    if (WH_UNLIKELY(WH_LOAD(actor->has_foreign_release)))
        reap(actor, now);
}

/* Holds lie in their threads' records. */
struct wh_live_thread *wh_holder_of(const struct wh_hold *hold)
{
    return wh_slab_record(&wh_threads, wh_slab_number(&wh_threads, hold));
}

static struct wh_live_actor *actor_with(const struct wh_hold *hold)
{
    if (wh_slab_has(&wh_threads, hold))
        return &wh_holder_of(hold)->actor;
    struct wh_task_actor *holder =
        wh_slab_record(&wh_task_actors, wh_slab_number(&wh_task_actors, hold));
    return &holder->actor;
}

WH_COLD void wh_hold_break(struct wh_live_actor *actor, struct wh_instance *lock, uint64_t now)
{
    WH_GUARD(lock);
    struct wh_hold *hold = lock->hold;
    if (hold && (WH_LOAD(hold->instance_id) != lock->id || hold->released_ns))
        hold = NULL;
    struct wh_culprit culprit = {
        .actor = lock->owner, .stack = lock->owner_stack, .releases = true};
    if (culprit.actor)
        wh_blame(lock, &culprit, hold, now);
    lock->waiters.last_release = (struct wh_waker){.actor = actor ? actor->id : 0, .at_ns = now};
    disown(lock);
    if (!hold)
        return;

    struct wh_live_actor *holder = actor_with(hold);
    now = wh_max(hold->coarse ? wh_min(now, wh_coarse_now()) : now, hold->start_ns);
    WH_ADD(hold->usage->held_stops, wh_stopwatch_stop_term(now));
    WH_ADD(hold->usage->foreign_releases, holder != actor);
    if (!is_rough(hold, now)) {
        measure(hold, now);
        wh_hold_note(holder, hold, now);
    }
    WH_STORE(hold->released_ns, now);
    WH_STORE(holder->has_foreign_release, true);
}

void wh_holds_abandon(struct wh_live_actor *actor, uint64_t now, bool by_exit)
{
    reap(actor, 0);
    WH_EACH_HOLD (hold, actor) {
        WH_GUARD(hold->instance);
        if (hold->instance->hold == hold) {
            hold->instance->hold = NULL;
            if (by_exit)
                hold->instance->is_stranded = true;
        }
        if (!hold->released_ns) {
            wh_stopwatch_stop(&hold->usage->held, now);
            hold->usage->abandoned += !by_exit;
        }
        free_slot(actor, hold, now);
    }
}

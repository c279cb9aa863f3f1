/* Who holds each lock, and since when. */
#pragma once

#include "tracer/base/clock.h"
#include "tracer/state/actor.h"

struct wh_acquisition {
    const void *address; /* of a native lock, by which its release finds the hold */
    uint32_t stack;
    bool shared;  /* a read lock */
    bool ordered; /* it would have waited for ever, so its order can deadlock */
    bool coarse;  /* `now` is from the coarse clock */
};

enum {
    /* After this many brief holds of a resource in one keyframe, an actor's may be estimated. */
    WH_MOST_BRIEF_HOLDS = 500,
    WH_MOST_DORMANT_HOLDS = 32,
};

static inline bool wh_usage_is_hot(const struct wh_live_usage *usage)
{
    return usage->brief_holds >= WH_MOST_BRIEF_HOLDS;
}

/* The time at which a hold begins. A `coarse` one marks the figures that it goes into. */
static inline uint64_t wh_hold_start_time(struct wh_live_actor *actor, struct wh_live_usage *usage,
                                          bool coarse)
{
    if (!coarse)
        return wh_now();
    if (WH_UNLIKELY(!usage->held_estimated) && wh_recording())
        usage->held_estimated = true;
    if (!actor->holding && usage->held_estimated)
        actor->lock_held_estimated = true;
    return wh_coarse_now();
}

/* Records a first acquisition, under WH_INSIDE. Counting it is the caller's job. */
void wh_hold_begin(struct wh_live_actor *actor, struct wh_instance *lock,
                   struct wh_live_usage *usage, struct wh_acquisition how, uint64_t now);
/* Ends one of this thread's holds, before the real release. `stack` is for any waiters, or 0. */
void wh_hold_end(struct wh_live_actor *actor, struct wh_hold *hold, uint32_t stack);

/* Whether nothing is left over from other holds, and there is room for one more. */
static inline bool wh_hold_can_begin_simply(const struct wh_live_actor *actor,
                                            const struct wh_instance *lock)
{
    return WH_LIKELY(!WH_LOAD(lock->owner) && !WH_LOAD(actor->has_foreign_release) &&
                     ~actor->holding);
}

void wh_hold_begin_simply(struct wh_live_actor *actor, struct wh_instance *lock,
                          struct wh_live_usage *usage, struct wh_acquisition how, uint64_t now);
/* Ends a hold that its lock points to. If it is wanted or long, changes nothing and says false. */
bool wh_hold_end_simply(struct wh_live_actor *actor, struct wh_hold *hold);

/* Ends the owner's hold, whoever that is. `self` may be NULL. */
void wh_hold_break(struct wh_live_actor *actor, struct wh_instance *lock, uint64_t now);
/* Stops timing an ending thread's holds. It stays their owner, though `by_exit` is not its fault.
 */
void wh_holds_abandon(struct wh_live_actor *actor, uint64_t now, bool by_exit);

static inline struct wh_hold *wh_hold_of(struct wh_live_actor *actor, const void *address)
{
    WH_EACH_HOLD (hold, actor)
        if (hold->address == address && !WH_LOAD(hold->released_ns))
            return hold;
    return NULL;
}

struct wh_live_thread *wh_holder_of(const struct wh_hold *hold);

/* Notes a finished hold as an instance, if it was long or held someone up. */
void wh_hold_note(const struct wh_live_actor *actor, const struct wh_hold *hold, uint64_t now);
/* The time that the thread has held at least one lock. */
uint64_t wh_lock_held_ns(struct wh_live_actor *actor, uint64_t now);

/* Who holds each lock, and since when. */
#pragma once

#include "tracer/state/records.h"

struct wh_acquisition {
    const void *address; /* of a native lock, by which its release finds the hold */
    uint32_t stack;
    bool shared;  /* a read lock */
    bool ordered; /* it would have waited for ever, so its order can deadlock */
    bool coarse;  /* `now` is from the coarse clock */
};

/* Records a first acquisition, under WH_INSIDE. Counting it is the caller's job. */
void wh_hold_begin(struct wh_live_thread *self, struct wh_lock *lock, struct wh_live_usage *usage,
                   struct wh_acquisition how, uint64_t now);
/* Ends one of this thread's holds, before the real release. `stack` is for any waiters, or 0. */
void wh_hold_end(struct wh_live_thread *self, struct wh_hold *hold, uint32_t stack);

/* Whether nothing is left over from other holds, and there is room for one more. */
static inline bool wh_hold_can_begin_simply(const struct wh_live_thread *self,
                                            const struct wh_lock *lock)
{
    return WH_LIKELY(!WH_LOAD(lock->owner) && !WH_LOAD(self->has_foreign_release) &&
                     ~self->holding);
}

void wh_hold_begin_simply(struct wh_live_thread *self, struct wh_lock *lock,
                          struct wh_live_usage *usage, struct wh_acquisition how, uint64_t now);
/*
 * These end a hold that its lock points to, the second a coarse one. If someone is waiting, or an
 * exact hold is worth an event, they change nothing and return false.
 */
bool wh_hold_end_simply(struct wh_live_thread *self, struct wh_hold *hold, uint64_t now);
bool wh_hold_end_coarsely(struct wh_live_thread *self, struct wh_hold *hold);

/* Ends the owner's hold, whoever that is. `self` may be NULL. */
void wh_hold_break(struct wh_live_thread *self, struct wh_lock *lock, uint64_t now);
/* Stops timing an ending thread's holds. It stays their owner, though `by_exit` is not its fault.
 */
void wh_holds_abandon(struct wh_live_thread *self, uint64_t now, bool by_exit);

#define WH_EACH_HOLD(hold, thread)                                                     \
    for (uint32_t slots = WH_LOAD((thread)->holding); slots; slots &= slots - 1)       \
        for (struct wh_hold * (hold) = &(thread)->holds[__builtin_ctz(slots)]; (hold); \
             (hold) = NULL)

static inline struct wh_hold *wh_hold_of(struct wh_live_thread *self, const void *address)
{
    WH_EACH_HOLD (hold, self)
        if (hold->address == address && !WH_LOAD(hold->released_ns))
            return hold;
    return NULL;
}

struct wh_live_thread *wh_holder_of(const struct wh_hold *hold);

/* Notes a finished hold as an instance, if it was long or held someone up. */
void wh_hold_note(const struct wh_live_thread *self, const struct wh_hold *hold, uint64_t now);
/* The time that the thread has held at least one lock. */
uint64_t wh_lock_held_ns(struct wh_live_thread *thread, uint64_t now);

/*
 * A task is any actor that is not a thread, and a role is the tasks of one name on one thread.
 * Those that waited, held or woke another had one of the role's actors. Each of these served one
 * task after another, as a pool's thread does, so its life is from the first to the last.
 */
#pragma once

#include "analysis/model/numbers.h"
#include "analysis/model/thread.h"

struct wh_role {
    struct wh_actor actor; /* stands for any of its tasks, as in a sample or a thread's wait */
    GPtrArray *actors;     /* struct wh_actor, in the order of their ids */
    uint64_t tasks;        /* alive at some time in the recording */
    uint32_t most_alive;
    uint64_t life_ns, running_ns; /* summed over its tasks, as are the rest */
    uint64_t time_ns[WH_STATES];  /* only the waits for resources */
    uint64_t timeouts, cancellations;
};

static inline bool wh_is_task(const struct wh_actor *actor)
{
    return actor && actor->role;
}

/* Whose wait that is. One that only a role is named for blocked its thread. */
static inline const struct wh_actor *wh_waiter_in(const struct wh_actor *actor)
{
    return actor->role && actor == &actor->role->actor ? &actor->thread->actor : actor;
}

/* The time in which its tasks slept, did I/O or were ready to run. */
static inline uint64_t wh_suspended_ns(const struct wh_role *role)
{
    return wh_minus(role->life_ns, role->running_ns + role->time_ns[WH_LOCK_WAIT] +
                                       role->time_ns[WH_QUEUE_WAIT] + role->time_ns[WH_SYNC_WAIT]);
}

/* Whether another task of its name may come to do what it did. */
static inline bool wh_may_have_heir(const struct wh_actor *actor)
{
    return wh_is_task(actor) && !actor->thread->ended &&
           (actor->role->tasks != 1 || !actor->role->actor.ended);
}

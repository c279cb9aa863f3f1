/* Copies of waits and holds, taken while their threads run on. */
#pragma once

#include "tracer/state/records.h"

/* Each returns false if it is not open, or changed as it was read. */

static inline bool wh_copy_wait(const struct wh_wait *wait, struct wh_wait *copy)
{
    uint64_t start = WH_LOAD(wait->start_ns);
    if (!start)
        return false;
    *copy = *wait;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return WH_LOAD(wait->start_ns) == start && copy->start_ns == start && copy->awaited.resource;
}

static inline bool wh_copy_hold(const struct wh_hold *hold, struct wh_hold *copy)
{
    uint32_t instance = WH_LOAD(hold->instance);
    if (!instance)
        return false;
    *copy = *hold;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return copy->instance == instance && WH_LOAD(hold->start_ns) == copy->start_ns && copy->lock &&
           copy->lock->instance == instance && WH_LOAD(copy->lock->address);
}

/* The lock of a copied wait, unless it has none or that is gone. */
static inline struct wh_lock *wh_awaited_lock(const struct wh_wait *wait)
{
    struct wh_lock *lock = wait->awaited.lock;
    return lock && lock->instance == wait->instance && WH_LOAD(lock->address) ? lock : NULL;
}

/* Only a thread that is inside a file, and not waiting for its lock, can have that lock. */
static inline bool wh_has_file_lock(const struct wh_live_thread *thread, const struct wh_lock *lock)
{
    const void *file = WH_LOAD(thread->in_file);
    return file && file == lock->subject &&
           !(WH_LOAD(thread->wait.start_ns) && thread->wait.awaited.lock == lock);
}

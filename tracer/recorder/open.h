/* Copies of waits and holds, taken while their threads run on. */
#pragma once

#include "tracer/state/thread.h"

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
    uint32_t id = WH_LOAD(hold->instance_id);
    if (!id)
        return false;
    *copy = *hold;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return copy->instance_id == id && WH_LOAD(hold->start_ns) == copy->start_ns && copy->instance &&
           copy->instance->id == id && WH_LOAD(copy->instance->address);
}

/* The lock of a copied wait, unless it has none or that is gone. */
static inline struct wh_instance *wh_awaited_instance(const struct wh_wait *wait)
{
    struct wh_instance *instance = wait->awaited.instance;
    return instance && instance->id == wait->instance_id && WH_LOAD(instance->address) ? instance
                                                                                       : NULL;
}

/* Only a thread that is inside a file, and not waiting for its lock, can have that lock. */
static inline bool wh_is_inside_file(const struct wh_live_thread *thread,
                                     const struct wh_instance *instance)
{
    const void *file = WH_LOAD(thread->python.in_file);
    return file && instance->found_by == WH_BY_WAIT && file == instance->subject &&
           !(WH_LOAD(thread->actor.wait.start_ns) &&
             thread->actor.wait.awaited.instance == instance);
}

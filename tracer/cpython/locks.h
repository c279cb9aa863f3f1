/* The calls that Lock, RLock and multiprocessing's locks have in common. */
#pragma once

#include "tracer/cpython/intent.h"
#include "tracer/state/hold.h"

/* What the arguments of an acquire() say for sure. */
bool wh_py_waits_for_ever(const struct wh_py_call *call);
bool wh_py_only_tries(const struct wh_py_call *call);

static inline bool wh_py_may_estimate(const struct wh_instance *lock,
                                      const struct wh_live_usage *usage)
{
    return wh_usage_is_hot(usage) && !WH_LOAD(lock->was_awaited);
}

/* While a thread is in here it may have the lock and not yet know, so no other takes a shortcut. */
struct wh_py_outcome wh_py_contend(struct wh_live_thread *self, const struct wh_py_call *call,
                                   struct wh_awaited awaited);

/* Starts the hold that a Condition's wait interrupted, which is no new acquisition. */
void wh_py_resume_hold(struct wh_live_thread *self, struct wh_instance *lock, uint32_t stack);
/* Acquires a lock that has an owner and a hold time. `awaited` has the lock and the stack. */
PyObject *wh_py_acquire_lock(struct wh_live_thread *self, const struct wh_py_call *call,
                             struct wh_awaited awaited, bool reentrant);
/* Call before the real release, since another thread may acquire straight after it. */
void wh_py_release_lock(struct wh_live_thread *self, struct wh_instance *lock, bool reentrant);

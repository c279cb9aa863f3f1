/*
 * The store of a Condition is the list or deque that its waiters look at. Its length is the depth
 * of a home-made queue. No reference to it is kept, since that would keep its items alive.
 */
#pragma once

#include "tracer/cpython/frames.h"
#include "tracer/state/thread.h"

/* These are called with the lock held, for the frame that took it. */

/* False if the frame names none. */
bool wh_py_find_store(struct wh_instance *lock, struct wh_py_frame frame);
bool wh_py_has_store(struct wh_instance *lock);
/* Counts what has come or gone since it was last seen as this thread's, and returns the change. */
long wh_py_count_store(struct wh_live_thread *self, struct wh_instance *lock,
                       struct wh_py_frame frame);

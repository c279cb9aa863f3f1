/*
 * Pools, limiters and queues that a program or a library builds on threading.Condition. What a
 * thread does in one hold of the Condition's lock is a visit, which may take or give.
 */
#pragma once

#include "tracer/cpython/frames.h"
#include "tracer/state/thread.h"

/* After the lock is acquired, if it has a Condition or its stack's marks say that it may. */
void wh_py_condition_entered(struct wh_live_thread *self, struct wh_instance *lock);
/* As wait() or notify() checks that the lock is held. */
void wh_py_condition_probed(struct wh_live_thread *self, struct wh_instance *lock);
/* After the sleep in wait(). */
void wh_py_condition_woke(struct wh_live_thread *self, bool gave_up);
/* Before the holder's last release of a lock that has a Condition. */
void wh_py_condition_leaving(struct wh_live_thread *self, struct wh_instance *lock);

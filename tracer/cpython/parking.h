/*
 * The interpreter's own locks show only when a thread sleeps on a semaphore, and their holders
 * only when they post to it. These run in libc hooks.
 */
#pragma once

#include "tracer/state/thread.h"

/* Calls of sched_yield() closer together than this are one spin. */
#define WH_SPIN_GAP_NS (20 * WH_MICROSECOND)

/* Starts the wait of a thread that the interpreter is putting to sleep. Returns it, or NULL. */
struct wh_wait *wh_py_park(struct wh_live_thread *self, const void *semaphore, bool timed);
/* Charges the waiters of whatever lock sleeps on this semaphore to the thread that posts. */
void wh_py_unpark(struct wh_live_thread *self, const void *semaphore, uint32_t stack);

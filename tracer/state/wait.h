/* Waits, and their division among the threads that held the lock meanwhile. */
#pragma once

#include "tracer/state/records.h"

/* The clock's step with no session, and so how much later than its `start_ns` a wait may begin. */
#define WH_DORMANT_TICK_NS (50 * WH_MILLISECOND)

/* `wait` is the thread's `wait` or `gil_wait`, and must not be open. */
void wh_wait_begin(struct wh_live_thread *self, struct wh_wait *wait,
                   const struct wh_awaited *awaited, uint64_t now);
/* Does nothing if the wait is not open. One for a Python call that goes on is only paused. */
void wh_wait_end(struct wh_live_thread *self, struct wh_wait *wait, uint64_t now, bool gave_up);
/* Before a native wait. False if it is part of a Python call's wait, which covers it. */
bool wh_wait_make_way(struct wh_live_thread *self, uint64_t now);

/* Starts the wait that the thread's Python call announced, now that it is about to block. */
void wh_intent_block(struct wh_live_thread *self, uint64_t now);

/* Who is to be charged for the time since a lock's waiters were last charged. */
struct wh_culprit {
    uint32_t thread;
    uint32_t stack;
    enum wh_cause cause;
    bool releases;
    /* For the GIL: a wait longer than this since `held_since_ns` is a stall, at `stall_stack`. */
    uint64_t stall_ns;
    uint64_t held_since_ns;
    uint32_t stall_stack;
    /* For a read lock: those who hold it now. Each answers for a share, since `held_since_ns`. */
    uint32_t sharers;
};

/* Needs WH_GUARD(lock). Adds what it charged to `hold`, if there is one. */
void wh_blame(struct wh_lock *lock, const struct wh_culprit *culprit, struct wh_hold *hold,
              uint64_t now);

/* Turns away a thread that has found the lock, and is not yet among its waiters. */
void wh_waits_close(struct wh_lock *lock);
/* Cuts a lock's waiters loose from it, because it is gone. */
void wh_waits_detach(struct wh_lock *lock);

/* The division of waits among the actors that held the instance meanwhile. */
#pragma once

#include "tracer/state/records.h"

/* Leaving gives the wait its waker, unless it has one. */
void wh_waiters_join(struct wh_instance *instance, struct wh_wait *wait, uint64_t now);
void wh_waiters_leave(struct wh_instance *instance, struct wh_wait *wait, uint64_t now);

/* Who is to be charged for the time since a lock's waiters were last charged. */
struct wh_culprit {
    uint32_t actor;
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
void wh_blame(struct wh_instance *instance, const struct wh_culprit *culprit, struct wh_hold *hold,
              uint64_t now);

/* Turns away a thread that has found the lock, and is not yet among its waiters. */
void wh_waiters_close(struct wh_instance *instance);
/* Cuts a lock's waiters loose from it, because it is gone. */
void wh_waiters_detach(struct wh_instance *instance);

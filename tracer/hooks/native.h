/* What the hooks for pthread's mutexes, rwlocks and condition variables share. */
#pragma once

#include "tracer/base/libc.h"
#include "tracer/state/thread.h"

#include <time.h>

/* Bits of a mutex's `__kind`, from glibc's pthreadP.h. */
enum {
    WH_MUTEX_TYPE = 3,
    WH_MUTEX_ROBUST = 16,
    WH_MUTEX_INHERITS_PRIORITY = 32,
    WH_MUTEX_PROCESS_SHARED = 128,
};

/* One call on a native lock. */
struct wh_native {
    const void *address;
    const void *caller;
    enum wh_family family;
    bool shared;
    bool may_give_up; /* a try, or a call with a timeout */
};

/* The clock and time at which a wait gives up; `at` is NULL for never. */
struct wh_deadline {
    const struct timespec *at;
    clockid_t clock;
};

/* A call with a bad deadline must fail as libc would have it, so it is not tried first. */
static inline bool wh_deadline_is_valid(struct wh_deadline deadline)
{
    return !deadline.at ||
           ((deadline.clock == CLOCK_REALTIME || deadline.clock == CLOCK_MONOTONIC) &&
            (unsigned long)deadline.at->tv_nsec < WH_SECOND);
}

/* Learns which libraries are the tracer's own, so that their locks stay out. */
void wh_native_start(void);

/* `status` is the real call's, and is returned. */
int wh_native_acquired(struct wh_live_thread *self, struct wh_native use, int status);
int wh_native_tried(struct wh_live_thread *self, struct wh_native use, int status);
/* Bracket a real call that is going to block; the second also records the acquisition. */
void wh_native_wait(struct wh_live_thread *self, struct wh_native use);
int wh_native_waited(struct wh_live_thread *self, struct wh_native use, int status);
/* Returns whether the thread had a hold of its own. */
bool wh_native_release(struct wh_live_thread *self, struct wh_native use);
/* The short ways for pthread_mutex_lock and unlock. They return false if they have done nothing. */
bool wh_mutex_acquired_simply(struct wh_live_thread *self, const pthread_mutex_t *mutex,
                              struct wh_lock *lock, struct wh_live_usage *usage);
bool wh_mutex_released_simply(struct wh_live_thread *self, const pthread_mutex_t *mutex);
/* Restarts the hold that a condition wait interrupted. */
void wh_native_resume(struct wh_live_thread *self, struct wh_native use);
void wh_native_forget(const void *address);

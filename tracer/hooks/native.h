/* What the hooks for native locks share. A status is an error number, or 0. */
#pragma once

#include "tracer/base/libc.h"
#include "tracer/state/thread.h"

#include <time.h>

enum {
    /* The acquisitions in a keyframe that get a stack even if nobody waits. */
    WH_MOST_NATIVE_STACKS = 2
};

/* What is known of one type of native lock. Each function takes its address. */
struct wh_native_primitive {
    enum wh_kind kind;
    bool has_short_way;
    bool (*crosses_processes)(const void *lock);
    /* These may be NULL. */
    unsigned (*depth)(const void *lock); /* of re-entry, asked by its holder */
    bool (*anyone_unlocks)(const void *lock);
    const pid_t *(*owner_tid)(const void *lock);
};

/* One call on a native lock. */
struct wh_native {
    const void *address;
    const void *caller;
    const struct wh_native_primitive *primitive;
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
bool wh_native_is_own(const void *caller);

/* `status` is the real call's, and is returned. */
int wh_native_acquired(struct wh_live_thread *self, struct wh_native use, int status);
int wh_native_tried(struct wh_live_thread *self, struct wh_native use, int status);
/* Bracket a real call that is going to block; the second also records the acquisition. */
void wh_native_wait(struct wh_live_thread *self, struct wh_native use);
int wh_native_waited(struct wh_live_thread *self, struct wh_native use, int status);
/* Returns whether the thread had a hold of its own. */
bool wh_native_release(struct wh_live_thread *self, struct wh_native use);
/* Restarts the hold that a condition wait interrupted. */
void wh_native_resume(struct wh_live_thread *self, struct wh_native use);
void wh_native_forget(const void *address);

/*
 * For a lock whose holds are not recorded. The first begins a wait and gives its instance, or else
 * NULL. The owner is for the adapter to set, or for the recorder to read at `owner_tid`.
 */
struct wh_instance *wh_native_wait_unheld(struct wh_live_thread *self, enum wh_kind kind,
                                          const void *address, const void *caller,
                                          const pid_t *owner_tid);
/* Makes its instance, with no wait. */
void wh_native_adopt_unheld(struct wh_live_thread *self, enum wh_kind kind, const void *address,
                            const void *caller);
void wh_native_waited_unheld(bool gave_up);
/* Charges the owner, and makes this thread the waker. Under WH_INSIDE. */
void wh_native_release_unheld(struct wh_live_thread *self, struct wh_instance *lock,
                              const void *caller);

/*
 * Who woke a thread. Queues, events, futures and joins all end in a sleep on a semaphore, so the
 * thread that posts to it leaves a note for the sleeper. These run in libc hooks.
 */
#pragma once

#include "tracer/state/records.h"

enum {
    WH_WAKE_SLOT_BITS = 12
};

/* Semaphores share these. The latest with a sleeper gets the note, and the others lose theirs. */
struct wh_wake_slot {
    uint32_t sleepers;
    const void *semaphore;
    uint64_t since_ns;
    struct wh_waker note;
};

extern struct wh_wake_slot wh_wake_slots[1 << WH_WAKE_SLOT_BITS];

/* A quick test, for every post: false if no wait of Python's sleeps on it. */
static inline bool wh_py_may_wake(const void *semaphore)
{
    return WH_LOAD(wh_wake_slots[wh_slot_of(semaphore, WH_WAKE_SLOT_BITS)].sleepers);
}

/* In a forked child. */
void wh_py_forget_sleepers(void);

/* These two go round each sleep of a wait. */
void wh_py_fall_asleep(const void *semaphore);
void wh_py_wake_up(struct wh_wait *wait, const void *semaphore, bool posted);
/* Before a post. */
void wh_py_note_waker(struct wh_live_thread *self, const void *semaphore);

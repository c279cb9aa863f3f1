/*
 * Who ended a sleep on a semaphore or a condition variable, in which queues, events, futures and
 * joins all end. The thread that posts or signals leaves a note at that address for the sleeper.
 */
#pragma once

#include "tracer/state/records.h"

enum {
    WH_WAKE_SLOT_BITS = 12
};

/* Addresses share these slots. Each counts those of its own that are slept at. */
extern uint8_t wh_slept_addresses[1 << WH_WAKE_SLOT_BITS];

/* A quick test, for every post or signal: false if no traced wait sleeps there. */
static inline bool wh_may_wake(const void *address)
{
    return WH_LOAD(wh_slept_addresses[wh_slot_of(address, WH_WAKE_SLOT_BITS)]);
}

/* In a forked child. */
void wh_forget_sleepers(void);

/* These two go round each sleep of a wait. `was_woken` is false if it gave up. */
void wh_fall_asleep(const void *address);
void wh_wake_up(struct wh_wait *wait, const void *address, bool was_woken);
/* As a thread ends, whose last sleep may have been cancelled or jumped out of. */
void wh_abandon_sleep(void);
/* The same two for a greenlet, of which one thread has many asleep. */
void wh_sleeper_add(const void *address);
struct wh_waker wh_sleeper_remove(const void *address, bool was_woken, uint64_t since_ns);

/* Whether a note left there now would be read. */
bool wh_wants_waker(const void *address);

enum wh_signal {
    WH_WAKES_ONE,
    WH_WAKES_ALL,
    WH_RELEASES, /* a lock, which another may take first: so only the last release counts */
};

/* Before the real call. */
void wh_note_waker(const void *address, struct wh_waker note, enum wh_signal signal);

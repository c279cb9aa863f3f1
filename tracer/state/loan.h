/*
 * A thread has a loan from a queue while it works on an item from it, and from a semaphore while
 * it has a permit. Those with loans are who the others wait for.
 */
#pragma once

#include "tracer/state/records.h"

void wh_loan_take(struct wh_live_thread *self, struct wh_lock *lock, struct wh_live_usage *usage,
                  uint32_t stack, const void *item, uint64_t now);
/* Counts a return, if the thread has that item on loan from this lock. */
void wh_loan_return(struct wh_live_thread *self, struct wh_lock *lock, const void *item,
                    uint64_t now);
/* The thread is done with its item and back for another. */
void wh_loan_drop(struct wh_live_thread *self, struct wh_lock *lock, uint64_t now);
void wh_loans_abandon(struct wh_live_thread *self, uint64_t now);

#define WH_EACH_LOAN(loan, thread)                                                            \
    for (struct wh_hold * (loan) = (thread)->loans; (loan) < (thread)->loans + WH_MOST_LOANS; \
         (loan)++)

/* A loan lapses with its queue. */
static inline bool wh_loan_is_open(const struct wh_hold *loan)
{
    uint32_t instance = WH_LOAD(loan->instance);
    const struct wh_lock *lock = WH_LOAD(loan->lock);
    return instance && lock && lock->instance == instance && WH_LOAD(lock->address);
}

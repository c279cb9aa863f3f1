/*
 * A thread has a loan from a queue while it works on an item from it, and from a semaphore while
 * it has a permit. Those with loans are who the others wait for.
 */
#pragma once

#include "tracer/state/actor.h"

void wh_loan_take(struct wh_live_actor *actor, struct wh_instance *instance,
                  struct wh_live_usage *usage, uint32_t stack, const void *item, uint64_t now);
/* Counts a return, if the thread has that item on loan from this lock. */
void wh_loan_return(struct wh_live_actor *actor, struct wh_instance *instance, const void *item,
                    uint64_t now);
/* The thread is done with its item and back for another. */
void wh_loan_drop(struct wh_live_actor *actor, struct wh_instance *instance, uint64_t now);
void wh_loans_abandon(struct wh_live_actor *actor, uint64_t now);

#define WH_EACH_LOAN(loan, actor)                                                           \
    for (struct wh_hold * (loan) = (actor)->loans; (loan) < (actor)->loans + WH_MOST_LOANS; \
         (loan)++)

/* A loan lapses with its queue. */
static inline bool wh_loan_is_open(const struct wh_hold *loan)
{
    uint32_t id = WH_LOAD(loan->instance_id);
    const struct wh_instance *instance = WH_LOAD(loan->instance);
    return id && instance && instance->id == id && WH_LOAD(instance->address);
}

/*
 * A thread has a loan from a queue while it works on an item from it, from a semaphore while it
 * has a permit, and from a Condition between a take and a give.
 * Those with loans are who the others wait for.
 */
#pragma once

#include "tracer/state/actor.h"

/* NULL if it has none. */
struct wh_hold *wh_loan_of(struct wh_live_actor *actor, const struct wh_instance *instance);
/* With no `item`, anything may be given back for it. */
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

/* The latest loans with which threads ended. */
enum {
    WH_MOST_LOST_LOANS = 64
};

extern struct wh_lost_loan {
    uint32_t actor;
    struct wh_hold loan;
} wh_lost_loans[WH_MOST_LOST_LOANS];

#define WH_EACH_LOST_LOAN(lost)                        \
    for (struct wh_lost_loan * (lost) = wh_lost_loans; \
         (lost) < wh_lost_loans + WH_MOST_LOST_LOANS; (lost)++)

/* A pool's first loans count too, before anything has come back to prove it one. */
static inline bool wh_may_lend(const struct wh_instance *instance)
{
    const struct wh_live_resource *resource = instance->resource;
    return resource->lends ||
           (instance->has_condition
                ? !resource->is_fed
                : !resource->is_consumed && wh_instance_has(instance, WH_MAY_LEND));
}

/* A loan lapses with its queue. */
static inline bool wh_loan_is_open(const struct wh_hold *loan)
{
    uint32_t id = WH_LOAD(loan->instance_id);
    const struct wh_instance *instance = WH_LOAD(loan->instance);
    return id && instance && instance->id == id && WH_LOAD(instance->address);
}

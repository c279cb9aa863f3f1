#include "tracer/state/loan.h"

#include "tracer/state/queue.h"

struct wh_lost_loan wh_lost_loans[WH_MOST_LOST_LOANS];

struct wh_hold *wh_loan_of(struct wh_live_actor *actor, const struct wh_instance *instance)
{
    WH_EACH_LOAN (loan, actor)
        if (loan->instance_id == instance->id)
            return loan;
    return NULL;
}

static void end(struct wh_hold *loan, uint64_t now)
{
    if (wh_loan_is_open(loan) && wh_instance_has(loan->instance, WH_HAS_WORKERS))
        wh_queue_worker_free(loan->instance, now);
    WH_WITHDRAW(loan->instance_id);
}

/* A free slot, or else the oldest loan that does not mark an executor's worker as busy. */
static struct wh_hold *make_room(struct wh_live_actor *actor, uint64_t now)
{
    struct wh_hold *oldest = &actor->loans[WH_MOST_LOANS - 1];
    WH_EACH_LOAN (loan, actor) {
        if (!wh_loan_is_open(loan))
            return loan;
        if (loan->start_ns < oldest->start_ns && !wh_instance_has(loan->instance, WH_HAS_WORKERS))
            oldest = loan;
    }
    end(oldest, now);
    return oldest;
}

void wh_loan_take(struct wh_live_actor *actor, struct wh_instance *instance,
                  struct wh_live_usage *usage, uint32_t stack, const void *item, uint64_t now)
{
    struct wh_hold *loan = wh_loan_of(actor, instance);
    if (loan && instance->resource->lends) {
        loan->depth++;
        return;
    }
    if (loan)
        instance->resource->is_consumed = true;
    else
        loan = make_room(actor, now);
    WH_WITHDRAW(loan->instance_id);
    *loan = (struct wh_hold){.instance = instance,
                             .usage = usage,
                             .start_ns = now,
                             .stack = stack,
                             .depth = 1,
                             .item = item};
    WH_STORE(loan->instance_id, instance->id);
}

/* Another thread, or the collector, has brought one back. False if none was lost. */
WH_COLD static bool recover(const struct wh_instance *instance)
{
    WH_EACH_LOST_LOAN(lost)
    {
        if (WH_LOAD(lost->loan.instance_id) == instance->id) {
            WH_WITHDRAW(lost->loan.instance_id);
            return true;
        }
    }
    return false;
}

void wh_loan_return(struct wh_live_actor *actor, struct wh_instance *instance, const void *item,
                    uint64_t now)
{
    struct wh_hold *loan = wh_loan_of(actor, instance);
    if (!loan && !(WH_UNLIKELY(instance->resource->has_lost_loans) && recover(instance)))
        instance->resource->given_ns = now;
    if (!loan || (loan->item && loan->item != item && !instance->resource->lends))
        return;
    struct wh_live_usage *usage = loan->usage;
    usage->returns++;
    instance->resource->lends = wh_is_lending(usage->acquisitions, usage->returns);
    if (--loan->depth && instance->resource->lends)
        return;
    wh_stopwatch held = usage->held;
    wh_stopwatch_start(&held, loan->start_ns);
    wh_stopwatch_stop(&held, wh_max(now, loan->start_ns));
    WH_STORE(usage->held, held);
    end(loan, now);
}

void wh_loan_drop(struct wh_live_actor *actor, struct wh_instance *instance, uint64_t now)
{
    struct wh_hold *loan = wh_loan_of(actor, instance);
    if (loan) {
        instance->resource->is_consumed = true;
        end(loan, now);
    }
}

void wh_loans_abandon(struct wh_live_actor *actor, uint64_t now)
{
    static uint32_t count;
    WH_EACH_LOAN (loan, actor) {
        /* What another thread has given since may have been this. */
        if (wh_loan_is_open(loan) && wh_may_lend(loan->instance) &&
            loan->instance->resource->given_ns <= loan->start_ns) {
            loan->instance->resource->has_lost_loans = true;
            struct wh_lost_loan *lost = &wh_lost_loans[WH_ADD(count, 1) % WH_MOST_LOST_LOANS];
            WH_WITHDRAW(lost->loan.instance_id);
            *lost = (struct wh_lost_loan){actor->id,
                                          {.instance = loan->instance, .stack = loan->stack}};
            WH_STORE(lost->loan.instance_id, loan->instance_id);
        }
        end(loan, now);
    }
}

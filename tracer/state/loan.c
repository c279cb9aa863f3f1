#include "tracer/state/loan.h"

#include "tracer/state/queue.h"

static struct wh_hold *find(struct wh_live_thread *self, const struct wh_lock *lock)
{
    WH_EACH_LOAN (loan, self)
        if (loan->instance == lock->instance)
            return loan;
    return NULL;
}

static void end(struct wh_hold *loan, uint64_t now)
{
    if (wh_loan_is_open(loan) && wh_resource_kind(loan->lock->resource) == WH_KIND_EXECUTOR)
        wh_queue_worker_free(loan->lock, now);
    WH_WITHDRAW(loan->instance);
}

/* A free slot, or else the oldest loan that does not mark an executor's worker as busy. */
static struct wh_hold *make_room(struct wh_live_thread *self, uint64_t now)
{
    struct wh_hold *oldest = &self->loans[WH_MOST_LOANS - 1];
    WH_EACH_LOAN (loan, self) {
        if (!wh_loan_is_open(loan))
            return loan;
        if (loan->start_ns < oldest->start_ns &&
            wh_resource_kind(loan->lock->resource) != WH_KIND_EXECUTOR)
            oldest = loan;
    }
    end(oldest, now);
    return oldest;
}

void wh_loan_take(struct wh_live_thread *self, struct wh_lock *lock, struct wh_live_usage *usage,
                  uint32_t stack, const void *item, uint64_t now)
{
    struct wh_hold *loan = find(self, lock);
    if (loan && lock->resource->lends) {
        loan->depth++;
        return;
    }
    if (loan)
        lock->resource->is_consumed = true;
    else
        loan = make_room(self, now);
    WH_WITHDRAW(loan->instance);
    *loan = (struct wh_hold){
        .lock = lock, .usage = usage, .start_ns = now, .stack = stack, .depth = 1, .item = item};
    WH_STORE(loan->instance, lock->instance);
}

void wh_loan_return(struct wh_live_thread *self, struct wh_lock *lock, const void *item,
                    uint64_t now)
{
    struct wh_hold *loan = find(self, lock);
    if (!loan || (loan->item != item && !lock->resource->lends))
        return;
    struct wh_live_usage *usage = loan->usage;
    usage->returns++;
    /* A consumer that puts something back now and then is no borrower. */
    lock->resource->lends = 2 * usage->returns > usage->acquisitions;
    if (--loan->depth && lock->resource->lends)
        return;
    wh_stopwatch held = usage->held;
    wh_stopwatch_start(&held, loan->start_ns);
    wh_stopwatch_stop(&held, wh_max(now, loan->start_ns));
    WH_STORE(usage->held, held);
    end(loan, now);
}

void wh_loan_drop(struct wh_live_thread *self, struct wh_lock *lock, uint64_t now)
{
    struct wh_hold *loan = find(self, lock);
    if (loan) {
        lock->resource->is_consumed = true;
        end(loan, now);
    }
}

void wh_loans_abandon(struct wh_live_thread *self, uint64_t now)
{
    WH_EACH_LOAN (loan, self)
        end(loan, now);
}

/* A `still` event stands for what was last said of some threads, carried on to a later moment. */
#include "analysis/model/ledger/take.h"

/* The thread's latest totals, and then the usages and open waits and holds that came with them. */
static GArray *latest_of(const struct wh_ledger *ledger, uint32_t thread)
{
    return wh_by_id(ledger->stills, thread);
}

static GArray *begin_latest(struct wh_ledger *ledger, const struct wh_thread_totals_event *totals)
{
    if (totals->ended) {
        g_hash_table_remove(ledger->stills, GUINT_TO_POINTER(totals->thread));
        return NULL;
    }
    GArray *latest =
        latest_of(ledger, totals->thread)
            ?: wh_add_by_id(ledger->stills, totals->thread, WH_ARRAY_OF(struct wh_event));
    return g_array_set_size(latest, 0);
}

static uint32_t thread_of(const struct wh_event *event)
{
    return event->type == WH_EVENT_usage                            ? event->usage.thread
           : event->type == WH_EVENT_open_wait                      ? event->open_wait.thread
           : event->type == WH_EVENT_open_hold                      ? event->open_hold.thread
           : event->type == WH_EVENT_syscall && event->syscall.open ? event->syscall.thread
                                                                    : 0;
}

static bool knows_all(const struct wh_ledger *ledger, const struct wh_still_event *still)
{
    for (uint32_t i = 0; i < still->threads; i++)
        if (!latest_of(ledger, still->first_thread + i))
            return false;
    return true;
}

bool wh_stills_prepare(struct wh_ledger *ledger)
{
    /* A thread may have moved in what was lost. */
    if (ledger->gaps != ledger->gaps_before_stills || (!ledger->whole && ledger->pending->len))
        g_hash_table_remove_all(ledger->stills);
    ledger->gaps_before_stills = ledger->gaps;
    if (!ledger->whole)
        return false;

    bool are_known = true;
    GArray *latest = NULL;
    uint32_t thread = 0;
    WH_EACH_IN (struct wh_event, event, ledger->pending) {
        if (event->type == WH_EVENT_still)
            are_known &= knows_all(ledger, &event->still);
        if (event->type == WH_EVENT_thread_totals) {
            thread = event->thread_totals.thread;
            latest = thread ? begin_latest(ledger, &event->thread_totals) : NULL;
        }
        if (latest && (event->type == WH_EVENT_thread_totals || thread_of(event) == thread))
            g_array_append_vals(latest, event, 1);
    }
    return are_known;
}

static uint64_t *time_spent(struct wh_thread_totals_event *totals,
                            const struct wh_open_wait_event *wait)
{
    switch (wait ? wait->state : WH_BLOCKED) {
    case WH_GIL_WAIT:
        return &totals->gil_wait_ns;
    case WH_LOCK_WAIT:
        return &totals->lock_wait_ns;
    case WH_QUEUE_WAIT:
        return &totals->queue_wait_ns;
    case WH_SYNC_WAIT:
        return &totals->sync_wait_ns;
    default:
        return &totals->blocked_ns;
    }
}

static void carry_on(struct wh_ledger *ledger, GArray *latest, uint64_t end_ns, wh_take *take)
{
    const struct wh_open_wait_event *wait = NULL;
    WH_EACH_IN (struct wh_event, event, latest)
        if (event->type == WH_EVENT_open_wait)
            wait = &event->open_wait;
    struct wh_thread_totals_event *totals =
        &g_array_index(latest, struct wh_event, 0).thread_totals;
    uint64_t passed_ns = wh_minus(end_ns, totals->end_ns);
    totals->end_ns += passed_ns;
    *time_spent(totals, wait) += passed_ns;

    WH_EACH_IN (struct wh_event, event, latest) {
        if (event->type == WH_EVENT_usage) {
            if (!wait || event->usage.resource != wait->resource || event->usage.op != wait->op)
                continue;
            event->usage.wait_ns += passed_ns;
        }
        take(ledger, event);
    }
}

void wh_still_take(struct wh_ledger *ledger, const struct wh_still_event *still, wh_take *take)
{
    for (uint32_t i = 0; i < MIN(still->threads, g_hash_table_size(ledger->stills)); i++) {
        GArray *latest = latest_of(ledger, still->first_thread + i);
        if (latest)
            carry_on(ledger, latest, still->end_ns, take);
    }
}

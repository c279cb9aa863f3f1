/* Adds up one process's timers. */
#include "analysis/model/timer_sum.h"

struct wh_timer_sum *wh_timer_sum_new(void)
{
    struct wh_timer_sum *sum = g_new0(struct wh_timer_sum, 1);
    sum->timer.waits = g_ptr_array_new();
    sum->timer.culprits = g_ptr_array_new();
    sum->timer.slowest = g_array_new(FALSE, FALSE, sizeof(struct wh_timed));
    sum->waits = wh_tally_table_new(g_free);
    sum->culprits = wh_tally_table_new(g_free);
    return sum;
}

void wh_timer_free(void *timer)
{
    struct wh_timer_sum *sum = timer;
    g_ptr_array_unref(sum->timer.waits);
    g_ptr_array_unref(sum->timer.culprits);
    g_array_unref(sum->timer.slowest);
    g_hash_table_unref(sum->waits);
    g_hash_table_unref(sum->culprits);
    g_free(sum->durations);
    g_free(sum);
}

static struct wh_timer_sum *sum_by_id(struct wh_ledger *ledger, uint32_t id)
{
    return g_hash_table_lookup(ledger->timers, GUINT_TO_POINTER(id));
}

void wh_timer_define(struct wh_ledger *ledger, const struct wh_timer_event *event)
{
    struct wh_timer_sum *sum = sum_by_id(ledger, event->timer);
    if (!sum) {
        sum = wh_timer_sum_new();
        g_hash_table_insert(ledger->timers, GUINT_TO_POINTER(event->timer), sum);
    }
    sum->id = event->timer;
    sum->timer.name = wh_intern(ledger->process.recording, event->name);
    sum->timer.span = event->span;
    sum->timer.resumable = event->resumable;
    sum->timer.unfinished = event->open;
    sum->timer.function = wh_function_by_id(ledger, event->function) ?: sum->timer.function;
}

struct wh_durations *wh_timer_sum_add(struct wh_timer_sum *sum, const struct wh_durations *more)
{
    if (!sum->durations) {
        sum->durations = g_new0(struct wh_durations, 1);
        sum->durations->shortest_ns = UINT64_MAX;
    }
    struct wh_durations *all = sum->durations;
    all->count += more->count;
    all->recursive += more->recursive;
    all->total_ns += more->total_ns;
    all->squares += more->squares;
    all->shortest_ns = MIN(all->shortest_ns, more->shortest_ns);
    all->longest_ns = MAX(all->longest_ns, more->longest_ns);
    for (int state = 0; state < WH_STATES; state++)
        all->time_ns[state] += more->time_ns[state];
    return all;
}

static void take_tally(struct wh_timer_sum *sum, const struct wh_timer_tally_event *event)
{
    struct wh_durations more = {
        .count = event->count,
        .recursive = event->recursive,
        .total_ns = event->time_ns,
        .shortest_ns = event->shortest_ns,
        .longest_ns = event->longest_ns,
        .squares = (unsigned __int128)event->squares_high << 64 | event->squares_low,
        .time_ns = {event->gil_held_ns, event->gil_wait_ns, event->lock_wait_ns,
                    event->queue_wait_ns, event->sync_wait_ns, event->nogil_cpu_ns,
                    event->blocked_ns},
    };
    struct wh_durations *all = wh_timer_sum_add(sum, &more);
    for (uint32_t i = 0; i < MIN(event->buckets.length, event->counts.length); i++) {
        if (event->buckets.items[i] < WH_FINE_BUCKETS)
            all->counts[event->buckets.items[i]] += event->counts.items[i];
    }
}

void wh_timer_offer_slowest(GArray *slowest, const struct wh_timed *timed)
{
    guint at = slowest->len;
    while (at && g_array_index(slowest, struct wh_timed, at - 1).duration_ns < timed->duration_ns)
        at--;
    g_array_insert_vals(slowest, at, timed, 1);
    g_array_set_size(slowest, MIN(slowest->len, WH_SLOWEST_KEPT));
}

static void take_instance(struct wh_ledger *ledger, struct wh_timer_sum *sum,
                          const struct wh_timed_event *event)
{
    struct wh_timed timed = {&sum->timer, wh_thread_by_id(ledger, event->thread), event->start_ns,
                             event->duration_ns, event->wait_ns};
    if (!timed.thread)
        return;
    wh_timer_offer_slowest(sum->timer.slowest, &timed);
    if (ledger->process.recording->options.keep_timeline)
        g_array_append_val(ledger->process.timed, timed);
}

void wh_timer_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    /* Each of these events starts with its timer. */
    struct wh_timer_sum *sum = sum_by_id(ledger, event->timed.timer);
    if (!sum)
        return;
    if (event->type == WH_EVENT_timer_tally && event->timer_tally.count) {
        take_tally(sum, &event->timer_tally);
    } else if (event->type == WH_EVENT_timed) {
        take_instance(ledger, sum, &event->timed);
    } else if (event->type == WH_EVENT_timer_wait) {
        const struct wh_timer_wait_event *wait = &event->timer_wait;
        wh_tally_add(sum->waits,
                     &(struct wh_tally){.resource = wh_resource_by_id(ledger, wait->resource),
                                        .op = wait->op,
                                        .count = wait->count,
                                        .time_ns = wait->time_ns});
    } else if (event->type == WH_EVENT_timer_blame) {
        const struct wh_timer_blame_event *blame = &event->timer_blame;
        wh_tally_add(sum->culprits,
                     &(struct wh_tally){.resource = wh_resource_by_id(ledger, blame->resource),
                                        .thread = wh_thread_by_id(ledger, blame->holder),
                                        .stack = wh_stack_by_id(ledger, blame->stack),
                                        .cause = blame->cause,
                                        .time_ns = blame->time_ns});
    }
}

static void fold(GHashTable **tallies)
{
    g_autoptr(GHashTable) unfolded = *tallies;
    *tallies = wh_tally_table_new(g_free);
    WH_EACH_VALUE (struct wh_tally, tally, unfolded) {
        struct wh_tally folded = *tally;
        folded.resource = wh_folded(tally->resource);
        if (folded.resource)
            wh_tally_add(*tallies, &folded);
    }
}

void wh_timers_fold(struct wh_ledger *ledger)
{
    WH_EACH_VALUE (struct wh_timer_sum, sum, ledger->timers) {
        fold(&sum->waits);
        fold(&sum->culprits);
    }
}

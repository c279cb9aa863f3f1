/* Merges the timers of one name, and works out their statistics. */
#include "analysis/model/closing/closing.h"
#include "analysis/model/durations.h"

#include <math.h>

struct sum {
    struct wh_timer *timer;
    struct wh_durations *durations; /* NULL until a call has ended */
};

GHashTable *wh_timers_by_name_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static struct sum *namesake(struct wh_recording *recording, GHashTable *by_name,
                            const struct wh_timer_event *event)
{
    /* Names are interned, and so at least a byte apart. */
    void *key = GSIZE_TO_POINTER(2 * GPOINTER_TO_SIZE(event->name) + event->span);
    struct sum *sum = g_hash_table_lookup(by_name, key);
    if (!sum) {
        g_hash_table_insert(by_name, key, sum = g_new0(struct sum, 1));
        sum->timer = wh_timer_add(recording);
        sum->timer->name = wh_intern(recording, event->name);
        sum->timer->span = event->span;
    }
    return sum;
}

static void add_timed(struct wh_closing *closing, GArray *all, const GArray *events)
{
    WH_EACH_IN (const struct wh_timed_event, event, events) {
        struct wh_timed timed = {
            wh_by_id(closing->timers, event->timer), wh_thread_by_id(closing, event->thread),
            wh_since_start(closing, event->start_ns), event->duration_ns, event->wait_ns};
        g_array_append_val(all, timed);
    }
}

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_timed *)a)->start_ns,
                      ((const struct wh_timed *)b)->start_ns);
}

void wh_close_timers(struct wh_closing *closing, GHashTable *by_name)
{
    g_autoptr(GPtrArray) accounts = wh_in_order_of_ids(closing->ledger->timers);
    WH_EACH (const struct wh_timer_account, account, accounts) {
        const struct wh_timer_event *event = &account->definition;
        struct sum *sum = namesake(closing->process->recording, by_name, event);
        struct wh_timer *timer = wh_add_by_id(closing->timers, event->timer, sum->timer);
        timer->function = timer->function ?: wh_function_by_id(closing, event->function);
        timer->resumable |= event->resumable;
        timer->unfinished += event->open;
        add_timed(closing, timer->slowest, account->slowest);
        if (account->durations)
            wh_durations_merge(&sum->durations, account->durations);
    }
    add_timed(closing, closing->process->timed, closing->ledger->timed);
    g_array_sort(closing->process->timed, earliest_first);
}

static int slowest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_timed *)b)->duration_ns,
                      ((const struct wh_timed *)a)->duration_ns);
}

static void work_out(struct sum *sum)
{
    struct wh_timer *timer = sum->timer;
    g_ptr_array_sort(timer->waits, wh_tally_compare);
    g_ptr_array_sort(timer->culprits, wh_tally_compare);
    g_array_sort(timer->slowest, slowest_first);
    g_array_set_size(timer->slowest, MIN(timer->slowest->len, WH_SLOWEST_KEPT));
    g_autofree struct wh_durations *all = g_steal_pointer(&sum->durations);
    if (!all || !all->count)
        return;
    timer->count = all->count;
    timer->recursive = all->recursive;
    timer->calls = all->count + all->recursive;
    timer->total_ns = all->total_ns;
    timer->min_ns = all->shortest_ns;
    timer->max_ns = all->longest_ns;
    timer->mean_ns = all->total_ns / all->count;
    timer->stdev_ns = (uint64_t)MIN(round(sqrt(wh_durations_variance(all))), 0x1p63);
    timer->median_ns = wh_durations_median(all);
    timer->p99_ns = wh_durations_p99(all);
    timer->median_range = wh_quantile_range(all, 0.5);
    timer->p99_range = wh_quantile_range(all, 0.99);
    memcpy(timer->time_ns, all->time_ns, sizeof timer->time_ns);
}

static int functions_then_longest_spans(const void *first, const void *second)
{
    const struct wh_timer *a = *(struct wh_timer *const *)first;
    const struct wh_timer *b = *(struct wh_timer *const *)second;
    return WH_COMPARE(a->span, b->span) ?: (a->span ? WH_COMPARE(b->total_ns, a->total_ns) : 0);
}

void wh_finish_timers(struct wh_recording *recording, GHashTable *by_name)
{
    WH_EACH_VALUE (struct sum, sum, by_name)
        work_out(sum);
    g_ptr_array_sort(recording->timers, functions_then_longest_spans);

    WH_EACH (struct wh_timer, timer, recording->timers) {
        const struct wh_timer *first = recording->timers->pdata[0];
        if (!timer->span && first->median_ns)
            timer->times_first = (double)timer->median_ns / (double)first->median_ns;
        if (!timer->span && !timer->function)
            wh_notice_add(recording, (struct wh_notice){.kind = "never_matched", .count = 1},
                          "--time %s never matched: no Python function of that name was called. "
                          "Check its spelling; a method is MODULE:Class.method, and a built-in "
                          "needs --calls.",
                          timer->name);
    }
}

/* Merges the timers of one name, and works out their statistics. */
#include "analysis/model/timer_sum.h"

#include <math.h>

static struct wh_timer_sum *namesake(GPtrArray *timers, GHashTable *by_name,
                                     const struct wh_timer *timer)
{
    /* Names are interned, and so at least a byte apart. */
    void *key = GSIZE_TO_POINTER(2 * GPOINTER_TO_SIZE(timer->name) + timer->span);
    struct wh_timer_sum *sum = g_hash_table_lookup(by_name, key);
    if (!sum) {
        sum = wh_timer_sum_new();
        sum->timer.name = timer->name;
        sum->timer.span = timer->span;
        sum->id = timers->len;
        g_hash_table_insert(by_name, key, sum);
        g_ptr_array_add(timers, sum);
    }
    return sum;
}

static void merge_tallies(GHashTable *into, GHashTable *from)
{
    WH_EACH_VALUE (struct wh_tally, tally, from)
        wh_tally_add(into, tally);
}

static void merge(struct wh_timer_sum *into, const struct wh_timer_sum *from)
{
    into->timer.function = into->timer.function ?: from->timer.function;
    into->timer.resumable |= from->timer.resumable;
    into->timer.unfinished += from->timer.unfinished;
    if (from->durations) {
        struct wh_durations *all = wh_timer_sum_add(into, from->durations);
        for (int bucket = 0; bucket < WH_FINE_BUCKETS; bucket++)
            all->counts[bucket] += from->durations->counts[bucket];
    }
    merge_tallies(into->waits, from->waits);
    merge_tallies(into->culprits, from->culprits);
    WH_EACH_IN (struct wh_timed, timed, from->timer.slowest) {
        timed->timer = &into->timer;
        wh_timer_offer_slowest(into->timer.slowest, timed);
    }
}

static int by_id(const void *a, const void *b)
{
    return WH_COMPARE((*(struct wh_timer_sum *const *)a)->id,
                      (*(struct wh_timer_sum *const *)b)->id);
}

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_timed *)a)->start_ns,
                      ((const struct wh_timed *)b)->start_ns);
}

static void merge_process(struct wh_ledger *ledger, GHashTable *by_name)
{
    g_autoptr(GPtrArray) sums = g_ptr_array_new();
    WH_EACH_VALUE (struct wh_timer_sum, sum, ledger->timers)
        g_ptr_array_add(sums, sum);
    g_ptr_array_sort(sums, by_id);
    WH_EACH (struct wh_timer_sum, sum, sums) {
        sum->merged = namesake(ledger->process.recording->timers, by_name, &sum->timer);
        merge(sum->merged, sum);
    }
    WH_EACH_IN (struct wh_timed, timed, ledger->process.timed)
        timed->timer = &((const struct wh_timer_sum *)timed->timer)->merged->timer;
    g_array_sort(ledger->process.timed, earliest_first);
    g_hash_table_remove_all(ledger->timers);
}

static void list_tallies(GPtrArray *list, GHashTable *table)
{
    WH_EACH_VALUE (struct wh_tally, tally, table)
        g_ptr_array_add(list, tally);
    g_ptr_array_sort(list, wh_tally_compare);
}

static void work_out(struct wh_timer_sum *sum)
{
    struct wh_timer *timer = &sum->timer;
    list_tallies(timer->waits, sum->waits);
    list_tallies(timer->culprits, sum->culprits);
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
    return WH_COMPARE(a->span, b->span) ?: (a->span ? WH_COMPARE(b->total_ns, a->total_ns) : 0)
                                        ?: by_id(first, second);
}

void wh_timers_close(struct wh_recording *recording)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    WH_EACH (struct wh_ledger, ledger, recording->processes)
        merge_process(ledger, by_name);
    WH_EACH (struct wh_timer_sum, sum, recording->timers)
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

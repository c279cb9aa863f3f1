#include "analysis/model/durations.h"

#include <glib.h>

static void add_all_but_buckets(struct wh_durations **sum, const struct wh_durations *more)
{
    if (!*sum) {
        *sum = g_new0(struct wh_durations, 1);
        (*sum)->shortest_ns = UINT64_MAX;
    }
    struct wh_durations *all = *sum;
    all->count += more->count;
    all->recursive += more->recursive;
    all->total_ns += more->total_ns;
    all->squares += more->squares;
    all->shortest_ns = MIN(all->shortest_ns, more->shortest_ns);
    all->longest_ns = MAX(all->longest_ns, more->longest_ns);
    for (int state = 0; state < WH_COUNT_OF(state); state++)
        all->time_ns[state] += more->time_ns[state];
}

void wh_durations_add_tally(struct wh_durations **sum, const struct wh_durations *more,
                            struct wh_list buckets, struct wh_list counts)
{
    add_all_but_buckets(sum, more);
    for (uint32_t i = 0; i < MIN(buckets.length, counts.length); i++)
        if (buckets.items[i] < WH_FINE_BUCKETS)
            (*sum)->counts[buckets.items[i]] += counts.items[i];
}

void wh_durations_merge(struct wh_durations **sum, const struct wh_durations *more)
{
    add_all_but_buckets(sum, more);
    for (int bucket = 0; bucket < WH_FINE_BUCKETS; bucket++)
        (*sum)->counts[bucket] += more->counts[bucket];
}

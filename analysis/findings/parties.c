/* Chooses the threads that a finding names. */
#include "analysis/findings/parties.h"

enum {
    MOST_LISTED = 256,
    /* A victim that takes the lock in its turn is blamed a little, and must not be named. */
    CULPRIT_ONE_IN = 5,
    VICTIM_ONE_IN = 20,
};

static int worst_first(gconstpointer left, gconstpointer right)
{
    const struct wh_party *a = left, *b = right;
    return WH_COMPARE(b->time_ns, a->time_ns);
}

void wh_cut_parties(struct wh_parties *parties)
{
    if (parties->list->len > MOST_LISTED) {
        parties->omitted += parties->list->len - MOST_LISTED;
        g_array_set_size(parties->list, MOST_LISTED);
    }
}

void wh_rank_parties(struct wh_parties *parties)
{
    g_array_sort(parties->list, worst_first);
    wh_cut_parties(parties);
}

static void choose(struct wh_parties *parties, const struct wh_times *times, unsigned one_in)
{
    uint64_t least_ns = wh_times_most(times) / one_in;
    WH_EACH_IN (const struct wh_party, entry, times->entries)
        if (entry->time_ns >= least_ns)
            g_array_append_vals(parties->list, entry, 1);
    wh_rank_parties(parties);
}

void wh_choose_culprits(struct wh_finding *finding, const struct wh_times *times)
{
    choose(&finding->culprits, times, CULPRIT_ONE_IN);
}

void wh_choose_victims(struct wh_finding *finding, const struct wh_times *times)
{
    choose(&finding->victims, times, VICTIM_ONE_IN);
}

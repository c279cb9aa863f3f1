/* Chooses the actors that a finding names. */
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
        for (guint i = MOST_LISTED; i < parties->list->len; i++)
            parties->omitted_ns += wh_party_at(parties, i)->time_ns;
        g_array_set_size(parties->list, MOST_LISTED);
    }
}

void wh_rank_parties(struct wh_parties *parties)
{
    g_array_sort(parties->list, worst_first);
    wh_cut_parties(parties);
}

/* The time of the party at the middle of the total. The worst would be no measure of a crowd. */
static uint64_t typical_ns(const struct wh_parties *ranked)
{
    uint64_t all_ns = 0, worst_ns = 0;
    WH_EACH_IN (const struct wh_party, party, ranked->list)
        all_ns += party->time_ns;
    WH_EACH_IN (const struct wh_party, party, ranked->list) {
        worst_ns += party->time_ns;
        if (worst_ns >= all_ns / 2)
            return party->time_ns;
    }
    return 0;
}

static void choose(struct wh_parties *parties, const struct wh_times *times, unsigned one_in)
{
    g_array_append_vals(parties->list, times->parties->data, times->parties->len);
    g_array_sort(parties->list, worst_first);
    uint64_t least_ns = typical_ns(parties) / one_in;
    guint kept = 0;
    while (kept < parties->list->len && wh_party_at(parties, kept)->time_ns >= least_ns)
        kept++;
    g_array_set_size(parties->list, kept);
    wh_cut_parties(parties);
}

void wh_choose_culprits(struct wh_finding *finding, const struct wh_times *times)
{
    choose(&finding->culprits, times, CULPRIT_ONE_IN);
}

void wh_share_cost(struct wh_finding *finding, const struct wh_times *weights)
{
    struct wh_parties *culprits = &finding->culprits;
    wh_choose_culprits(finding, weights);
    WH_EACH_IN (struct wh_party, culprit, culprits->list)
        culprit->time_ns = wh_scale(finding->cost_ns, culprit->time_ns, weights->total_ns);
    culprits->omitted_ns = wh_scale(finding->cost_ns, culprits->omitted_ns, weights->total_ns);
}

void wh_choose_victims(struct wh_finding *finding, const struct wh_times *times)
{
    choose(&finding->victims, times, VICTIM_ONE_IN);
}

#include "analysis/findings/times.h"

struct wh_times *wh_times_new(void)
{
    struct wh_times *times = g_new0(struct wh_times, 1);
    times->parties = WH_ARRAY_OF(struct wh_party);
    times->positions = g_hash_table_new(NULL, NULL);
    return times;
}

void wh_times_free(struct wh_times *times)
{
    g_array_unref(times->parties);
    g_hash_table_unref(times->positions);
    g_free(times);
}

static struct wh_party *party_of(const struct wh_times *times, const struct wh_actor *actor)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(times->positions, actor));
    return position ? &g_array_index(times->parties, struct wh_party, position - 1) : NULL;
}

void wh_times_add(struct wh_times *times, const struct wh_actor *actor, uint64_t time_ns)
{
    times->total_ns += time_ns;
    if (!actor || !time_ns)
        return;
    struct wh_party *party = party_of(times, actor);
    if (party) {
        party->time_ns += time_ns;
        return;
    }
    struct wh_party first = {.actor = actor, .time_ns = time_ns};
    g_array_append_val(times->parties, first);
    g_hash_table_insert(times->positions, (void *)actor, GUINT_TO_POINTER(times->parties->len));
}

uint64_t wh_times_get(const struct wh_times *times, const struct wh_actor *actor)
{
    const struct wh_party *party = party_of(times, actor);
    return party ? party->time_ns : 0;
}

uint64_t wh_times_most(const struct wh_times *times)
{
    uint64_t most_ns = 0;
    WH_EACH_IN (const struct wh_party, party, times->parties)
        most_ns = MAX(most_ns, party->time_ns);
    return most_ns;
}

const struct wh_actor *wh_times_sole_actor(const struct wh_times *times)
{
    return times->parties->len == 1 ? g_array_index(times->parties, struct wh_party, 0).actor
                                    : NULL;
}

struct wh_times *wh_times_of(const GPtrArray *tallies)
{
    struct wh_times *times = wh_times_new();
    WH_EACH (const struct wh_tally, tally, tallies)
        wh_times_add(times, tally->actor, tally->time_ns);
    return times;
}

struct wh_times *wh_wait_times(const struct wh_resource *resource, enum wh_op op)
{
    struct wh_times *times = wh_times_new();
    WH_EACH (const struct wh_usage, usage, resource->usages) {
        if (usage->op == op)
            wh_times_add(times, usage->actor, usage->wait_ns);
    }
    return times;
}

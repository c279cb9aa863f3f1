#include "analysis/picture/brief_holds.h"

#include "analysis/model/each.h"

/* The most that a hold is taken to cost a waiter beyond its own length. */
static const uint64_t HAND_OVER_NS = 100000;

struct tenure {
    const struct wh_resource *lock; /* a whole, where there is one */
    const struct wh_actor *actor;
    GArray *laps; /* struct wh_lap, by time: `count` and `held_ns`, less the recorded holds */
    GPtrArray *suspects; /* the struct tenure of those who are blamed for this actor's waits */
};

struct wh_brief_holds {
    GHashTable *tenures; /* a set. One with no actor has the suspects for any waiter. */
};

static guint hash_tenure(const void *pointer)
{
    const struct tenure *tenure = pointer;
    return g_direct_hash(tenure->lock) * 31 + g_direct_hash(tenure->actor);
}

static gboolean same_tenure(const void *first, const void *second)
{
    const struct tenure *a = first, *b = second;
    return a->lock == b->lock && a->actor == b->actor;
}

static void free_tenure(void *pointer)
{
    struct tenure *tenure = pointer;
    g_array_unref(tenure->laps);
    g_ptr_array_unref(tenure->suspects);
    g_free(tenure);
}

static struct tenure *tenure_of(struct wh_brief_holds *brief, const struct wh_resource *lock,
                                const struct wh_actor *actor)
{
    struct tenure key = {wh_whole_of(lock), .actor = actor};
    struct tenure *tenure = g_hash_table_lookup(brief->tenures, &key);
    if (!tenure) {
        key.laps = WH_ARRAY_OF(struct wh_lap);
        key.suspects = g_ptr_array_new();
        g_hash_table_add(brief->tenures, tenure = g_memdup2(&key, sizeof key));
    }
    return tenure;
}

static void add_lap(struct wh_brief_holds *brief, const struct wh_resource *lock,
                    const struct wh_actor *actor, struct wh_lap lap)
{
    if (lap.held_ns && lap.from_ns < lap.to_ns && (lock->wait_ns || lock->whole))
        g_array_append_val(tenure_of(brief, lock, actor)->laps, lap);
}

static void add_gil_laps(struct wh_brief_holds *brief, const struct wh_resource *gil)
{
    WH_EACH (const struct wh_thread, thread, gil->process->threads) {
        WH_EACH_IN (const struct wh_state_mix, mix, thread->mixes) {
            add_lap(brief, gil, &thread->actor,
                    (struct wh_lap){mix->start_ns, mix->start_ns + wh_total_of(mix->time_ns), 1,
                                    .held_ns = mix->time_ns[WH_GIL_HELD]});
        }
    }
}

/* For a process that had too many laps to keep. */
static void add_lives_as_laps(struct wh_brief_holds *brief, const struct wh_resource *lock)
{
    WH_EACH (const struct wh_usage, usage, lock->usages)
        if (usage->op == WH_OP_ACQUIRE)
            add_lap(brief, lock, usage->actor,
                    (struct wh_lap){usage->actor->start_ns, usage->actor->end_ns,
                                    usage->acquisitions, .held_ns = usage->held_ns});
}

static void add_laps(struct wh_brief_holds *brief, const struct wh_process *process)
{
    WH_EACH_IN (const struct wh_actor_lap, lap, process->laps)
        if (lap->resource && lap->op == WH_OP_ACQUIRE)
            add_lap(brief, lap->resource, lap->actor, lap->lap);
    WH_EACH (const struct wh_resource, resource, process->resources) {
        if (wh_is_gil(resource))
            add_gil_laps(brief, resource);
        else if (process->lacks_laps)
            add_lives_as_laps(brief, resource);
    }
}

/* The index of the first that ends after `at_ns`. */
static guint first_lap_after(const GArray *laps, uint64_t at_ns)
{
    guint low = 0;
    for (guint high = laps->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(laps, struct wh_lap, middle).to_ns <= at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void take_away(struct wh_brief_holds *brief, const struct wh_example *hold)
{
    GArray *laps = tenure_of(brief, hold->resource, hold->actor)->laps;
    for (guint i = first_lap_after(laps, hold->start_ns); i < laps->len; i++) {
        struct wh_lap *lap = &g_array_index(laps, struct wh_lap, i);
        if (lap->from_ns >= wh_example_end(hold))
            break;
        lap->held_ns = wh_minus(lap->held_ns, wh_overlap(lap->from_ns, lap->to_ns, hold));
    }
}

static void add_suspects(struct wh_brief_holds *brief, const struct wh_resource *lock)
{
    WH_EACH (const struct wh_tally, blame, lock->blames) {
        GPtrArray *suspects = tenure_of(brief, lock, blame->waiter)->suspects;
        struct tenure *holder = tenure_of(brief, lock, blame->actor);
        if (holder->laps->len && !g_ptr_array_find(suspects, holder, NULL))
            g_ptr_array_add(suspects, holder);
    }
}

/* Blame that names no waiter may be for any. */
static void share_suspects(struct wh_brief_holds *brief)
{
    WH_EACH_VALUE (const struct tenure, waiter, brief->tenures) {
        const struct tenure *any =
            g_hash_table_lookup(brief->tenures, &(struct tenure){.lock = waiter->lock});
        for (guint i = 0; any && waiter->suspects->len && i < any->suspects->len; i++)
            if (!g_ptr_array_find(waiter->suspects, any->suspects->pdata[i], NULL))
                g_ptr_array_add(waiter->suspects, any->suspects->pdata[i]);
    }
}

struct wh_brief_holds *wh_brief_holds_new(const GPtrArray *timelines)
{
    struct wh_brief_holds *brief = g_new(struct wh_brief_holds, 1);
    brief->tenures = g_hash_table_new_full(hash_tenure, same_tenure, free_tenure, NULL);
    WH_EACH (const struct wh_timeline, timeline, timelines) {
        add_laps(brief, timeline->process);
        WH_EACH_IN (const struct wh_bar, hold, timeline->holds)
            take_away(brief, &hold->example);
    }
    WH_EACH (const struct wh_timeline, timeline, timelines) {
        WH_EACH (const struct wh_resource, lock, timeline->process->resources)
            if (!lock->whole || lock == lock->whole->members->pdata[0])
                add_suspects(brief, wh_whole_of(lock));
    }
    share_suspects(brief);
    return brief;
}

void wh_brief_holds_free(struct wh_brief_holds *brief)
{
    g_hash_table_unref(brief->tenures);
    g_free(brief);
}

/* Its holds within the wait, if they were even; and in `most_ns`, if all of each lap's were. */
static uint64_t held_during(const struct tenure *holder, const struct wh_example *wait,
                            uint64_t *most_ns)
{
    uint64_t held_ns = 0;
    for (guint i = first_lap_after(holder->laps, wait->start_ns); i < holder->laps->len; i++) {
        const struct wh_lap *lap = &g_array_index(holder->laps, struct wh_lap, i);
        if (lap->from_ns >= wh_example_end(wait))
            break;
        held_ns += wh_scale(lap->held_ns, wh_overlap(lap->from_ns, lap->to_ns, wait),
                            lap->to_ns - lap->from_ns);
        *most_ns += lap->held_ns + lap->count * HAND_OVER_NS;
    }
    return held_ns;
}

GArray *wh_share_among_brief_holders(struct wh_brief_holds *brief, const struct wh_example *wait,
                                     uint64_t time_ns)
{
    GArray *shares = WH_ARRAY_OF(struct wh_brief_share);
    if (!time_ns || wait->op != WH_OP_ACQUIRE)
        return shares;
    const GPtrArray *suspects = tenure_of(brief, wait->resource, wait->actor)->suspects;
    suspects = suspects->len ? suspects : tenure_of(brief, wait->resource, NULL)->suspects;
    uint64_t all_ns = 0, most_ns = 0;
    WH_EACH (const struct tenure, holder, suspects) {
        if (holder->actor == wait->actor)
            continue;
        struct wh_brief_share share = {holder->actor, held_during(holder, wait, &most_ns)};
        all_ns += share.time_ns;
        if (share.time_ns)
            g_array_append_val(shares, share);
    }
    WH_EACH_IN (struct wh_brief_share, share, shares)
        share->time_ns = wh_scale(MIN(time_ns, most_ns), share->time_ns, all_ns);
    return shares;
}

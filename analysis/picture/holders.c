#include "analysis/picture/holders.h"

#include "analysis/model/each.h"
#include "analysis/model/shared.h"
#include "analysis/picture/brief_holds.h"

struct wh_holders {
    const GPtrArray *timelines;
    struct wh_brief_holds *brief;
    GHashTable *kept_waiting; /* from a hold's struct wh_bar */
};

static void add_holds(GPtrArray *found, const struct wh_holders *holders,
                      const struct wh_example *wait)
{
    const struct wh_timeline *timeline = holders->timelines->pdata[wait->resource->process->index];
    struct wh_hold_range range = wh_holds_during(timeline, wait);
    for (guint i = range.first; i < range.end; i++) {
        struct wh_bar *hold = &g_array_index(timeline->holds, struct wh_bar, i);
        if (hold->example.actor != wait->actor && wh_shared_time(wait, &hold->example))
            g_ptr_array_add(found, hold);
    }
}

/* A new array of the struct wh_bar of others' recorded holds. */
static GPtrArray *holds_behind(const struct wh_holders *holders, const struct wh_example *wait)
{
    GPtrArray *found = g_ptr_array_new();
    const struct wh_shared *shared = wh_shared_of(wait->resource->process, wait->instance);
    if (!shared) {
        add_holds(found, holders, wait);
        return found;
    }
    WH_EACH_IN (const struct wh_copy, copy, shared->copies) {
        struct wh_example there = *wait;
        there.resource = copy->resource;
        there.instance = copy->instance;
        add_holds(found, holders, &there);
    }
    return found;
}

static void note_waiter(struct wh_holders *holders, const struct wh_example *wait)
{
    g_autoptr(GPtrArray) holds = holds_behind(holders, wait);
    WH_EACH (struct wh_bar, hold, holds) {
        struct wh_kept_waiting kept = {wait->actor, wh_shared_time(wait, &hold->example)};
        const struct wh_kept_waiting *before = wh_kept_waiting_by(holders, hold);
        if (!before || kept.time_ns > before->time_ns)
            g_hash_table_insert(holders->kept_waiting, hold, g_memdup2(&kept, sizeof kept));
    }
}

struct wh_holders *wh_holders_new(const GPtrArray *timelines)
{
    struct wh_holders holders = {timelines, wh_brief_holds_new(timelines),
                                 g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    WH_EACH (const struct wh_timeline, timeline, timelines)
        WH_EACH (const struct wh_lane, lane, timeline->lanes)
            WH_EACH_IN (const struct wh_bar, wait, lane->waits)
                note_waiter(&holders, &wait->example);
    return g_memdup2(&holders, sizeof holders);
}

void wh_holders_free(struct wh_holders *holders)
{
    wh_brief_holds_free(holders->brief);
    g_hash_table_unref(holders->kept_waiting);
    g_free(holders);
}

const struct wh_kept_waiting *wh_kept_waiting_by(const struct wh_holders *holders,
                                                 const struct wh_bar *hold)
{
    return g_hash_table_lookup(holders->kept_waiting, hold);
}

/* Among the first `count`, or else a new one. */
static struct wh_holder *holder_in(GArray *list, guint count, const struct wh_actor *actor)
{
    for (guint i = 0; i < count; i++)
        if (g_array_index(list, struct wh_holder, i).actor == actor)
            return &g_array_index(list, struct wh_holder, i);
    g_array_append_vals(list, &(struct wh_holder){.actor = actor}, 1);
    return &g_array_index(list, struct wh_holder, list->len - 1);
}

static int longest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_holder *)b)->time_ns,
                      ((const struct wh_holder *)a)->time_ns);
}

GArray *wh_holders_of(struct wh_holders *holders, const struct wh_example *wait)
{
    GArray *list = WH_ARRAY_OF(struct wh_holder);
    g_autoptr(GPtrArray) holds = holds_behind(holders, wait);
    uint64_t recorded_ns = 0;
    WH_EACH (const struct wh_bar, hold, holds) {
        struct wh_holder *holder = holder_in(list, list->len, hold->example.actor);
        uint64_t time_ns = wh_shared_time(wait, &hold->example);
        holder->time_ns += time_ns;
        recorded_ns += time_ns;
        if (!holder->longest || time_ns > wh_shared_time(wait, &holder->longest->example))
            holder->longest = hold;
    }
    /* Readers hold a lock together. */
    WH_EACH_IN (struct wh_holder, holder, list)
        holder->time_ns =
            wh_scale(holder->time_ns, wait->duration_ns, MAX(recorded_ns, wait->duration_ns));

    guint recorded = list->len;
    uint64_t rest_ns =
        wh_minus(wait->duration_ns, recorded_ns + (wait->waker ? wait->awake_ns : 0));
    g_autoptr(GArray) shares = wh_share_among_brief_holders(holders->brief, wait, rest_ns);
    WH_EACH_IN (const struct wh_brief_share, share, shares) {
        struct wh_holder *holder = holder_in(list, recorded, share->actor);
        holder->time_ns += share->time_ns;
        holder->estimated_ns = share->time_ns;
    }
    g_array_sort(list, longest_first);
    return list;
}

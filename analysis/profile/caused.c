/*
 * The wait that each stack caused. How much a holder caused on a lock is known exactly, and samples
 * say only where it was meanwhile; for queues and semaphores the samples are all there is.
 */
#include "analysis/findings/rule.h"
#include "analysis/model/each.h"
#include "analysis/profile/weighing.h"

struct holder {
    uint64_t blamed_ns, sampled_ns;
};

static struct holder *holder_of(GHashTable *holders, struct wh_actor *actor)
{
    struct holder *holder = g_hash_table_lookup(holders, actor);
    if (!holder) {
        holder = g_new0(struct holder, 1);
        g_hash_table_insert(holders, actor, holder);
    }
    return holder;
}

static void weigh_holders(const struct wh_resource *resource, enum wh_state state,
                          GHashTable *owners)
{
    g_autoptr(GHashTable) holders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WH_EACH (struct wh_tally, blame, resource->blames)
        holder_of(holders, blame->actor)->blamed_ns += blame->time_ns;
    WH_EACH (struct wh_tally, sample, resource->blame_samples)
        holder_of(holders, sample->actor)->sampled_ns += sample->time_ns;

    WH_EACH (struct wh_tally, sample, resource->blame_samples) {
        const struct holder *holder = holder_of(holders, sample->actor);
        uint64_t time_ns = sample->time_ns;
        if (resource->blames->len && holder->sampled_ns)
            time_ns = wh_scale(time_ns, holder->blamed_ns, holder->sampled_ns);
        wh_add_sample(owners, sample, state, time_ns);
    }
    /* Holds too short to be sampled count where they began. */
    WH_EACH (struct wh_tally, blame, resource->blames) {
        if (holder_of(holders, blame->actor)->sampled_ns)
            continue;
        struct wh_weight weight = {blame->stack,   state,           0,
                                   blame->time_ns, blame->resource, blame->actor->role};
        wh_add_weight(owners, blame->actor->thread, weight);
        wh_add_weight(owners, blame->actor->role, weight);
    }
}

/* A pool that is built on a Condition, or on futures, has samples of its borrowers and no blame. */
static void weigh_borrowers(const struct wh_resource *pool, enum wh_state state, GHashTable *owners)
{
    uint64_t waited_ns =
        pool->category == WH_CATEGORY_LOCK ? pool->total[WH_OP_WAIT].wait_ns : pool->wait_ns;
    uint64_t sampled_ns = 0;
    WH_EACH (const struct wh_tally, sample, pool->user_samples)
        sampled_ns += sample->op == WH_OP_WAIT ? sample->time_ns : 0;
    WH_EACH (const struct wh_tally, sample, pool->user_samples)
        if (sample->op == WH_OP_WAIT)
            wh_add_sample(owners, sample, state, wh_scale(waited_ns, sample->time_ns, sampled_ns));
}

void wh_weigh_caused(const struct wh_recording *recording, unsigned states, GHashTable *owners)
{
    static const enum wh_state waiters_state[] = {
        [WH_CATEGORY_GIL] = WH_GIL_WAIT,
        [WH_CATEGORY_LOCK] = WH_LOCK_WAIT,
        [WH_CATEGORY_QUEUE] = WH_QUEUE_WAIT,
        [WH_CATEGORY_SYNC] = WH_SYNC_WAIT,
    };
    /* Of what processes share, only the whole knows who held up those in another process. */
    g_autoptr(GPtrArray) resources = g_ptr_array_new();
    WH_EACH (const struct wh_process, process, recording->processes)
        WH_EACH (struct wh_resource, resource, process->resources)
            if (!resource->whole)
                g_ptr_array_add(resources, resource);
    g_ptr_array_extend(resources, recording->wholes, NULL, NULL);
    WH_EACH (const struct wh_resource, resource, resources) {
        enum wh_state state = waiters_state[resource->category];
        if (states & WH_STATE_BIT(state))
            weigh_holders(resource, state, owners);
        state = resource->category == WH_CATEGORY_LOCK ? WH_SYNC_WAIT : state;
        if (states & WH_STATE_BIT(state) && (wh_has(resource, WH_SUSPENDS) || wh_is_pool(resource)))
            weigh_borrowers(resource, state, owners);
    }
}

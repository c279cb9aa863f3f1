/* Adds up the ledger's sums under the folded resources. */
#include "analysis/model/closing/closing.h"

static guint hash_key(const void *pointer)
{
    const struct wh_tally *key = pointer;
    const void *parts[] = {key->resource,  key->actor, key->waiter,
                           key->waits_for, key->stack, key->waiter_stack};
    uint64_t hash = key->op | key->cause << 8 | key->state << 16 | key->activity << 24;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ (uintptr_t)parts[i]) * 0x9e3779b97f4a7c15;
    return (guint)(hash >> 32);
}

static gboolean same_key(const void *first, const void *second)
{
    const struct wh_tally *a = first;
    const struct wh_tally *b = second;
    return a->resource == b->resource && a->actor == b->actor && a->waiter == b->waiter &&
           a->waits_for == b->waits_for && a->stack == b->stack &&
           a->waiter_stack == b->waiter_stack && a->gave_up == b->gave_up && a->op == b->op &&
           a->cause == b->cause && a->state == b->state && a->activity == b->activity;
}

GHashTable *wh_tally_index_new(void)
{
    return g_hash_table_new(hash_key, same_key);
}

void wh_tally_add(GHashTable *index, GPtrArray *list, struct wh_tally key, uint64_t count,
                  uint64_t time_ns)
{
    struct wh_tally *tally = g_hash_table_lookup(index, &key);
    if (!tally) {
        g_hash_table_add(index, tally = g_memdup2(&key, sizeof key));
        g_ptr_array_add(list, tally);
    }
    tally->count += count;
    tally->time_ns += time_ns;
}

#define ID(pointer) ((pointer) ? (pointer)->id : 0)

int wh_tally_compare(const void *first, const void *second)
{
    const struct wh_tally *a = *(struct wh_tally *const *)first;
    const struct wh_tally *b = *(struct wh_tally *const *)second;
    return WH_COMPARE(b->time_ns, a->time_ns) ?: WH_COMPARE(ID(a->actor), ID(b->actor))
      ?: WH_COMPARE(ID(a->waiter), ID(b->waiter)) ?: WH_COMPARE(ID(a->stack), ID(b->stack))
      ?: WH_COMPARE(a->op, b->op) ?: WH_COMPARE(a->cause, b->cause) ?: WH_COMPARE(a->state, b->state)
      ?: WH_COMPARE(a->activity, b->activity) ?: WH_COMPARE(ID(a->waits_for), ID(b->waits_for))
      ?: WH_COMPARE(ID(a->waiter_stack), ID(b->waiter_stack)) ?: WH_COMPARE(a->gave_up, b->gave_up);
}

static struct wh_tally tally_of(struct wh_closing *closing, const struct wh_sum *sum)
{
    const struct wh_sum_key *key = &sum->key;
    bool has_waiter = key->type == WH_EVENT_blame ||
                      (key->type == WH_SUM_HAND_OFF && !wh_is_crowded(closing->ledger));
    return (struct wh_tally){
        .resource = wh_by_id(closing->resources, key->resource),
        .actor = wh_actor_by_id(closing, key->thread),
        .waiter = key->type == WH_EVENT_sample
                      ? wh_task_by_id(closing, key->other)
                      : wh_actor_by_id(closing, has_waiter ? key->other : 0),
        .waits_for =
            wh_by_id(closing->resources, key->type == WH_EVENT_blame_sample ? key->other : 0),
        .stack = wh_stack_by_id(closing, key->stack),
        .waiter_stack = wh_stack_by_id(closing, key->other_stack),
        .op = key->op,
        .cause = key->cause,
        .state = key->state,
        .activity = key->activity,
        .gave_up = key->gave_up,
    };
}

/* NULL if the tally lacks a part that it needs. */
static GPtrArray *list_for(struct wh_closing *closing, const struct wh_sum_key *key,
                           const struct wh_tally *tally)
{
    if (key->type == WH_EVENT_sample)
        return tally->actor ? closing->process->samples : NULL;
    if (!tally->resource)
        return NULL;
    if (key->type == WH_SUM_HAND_OFF)
        return tally->resource->hand_offs;
    if (key->type == WH_EVENT_timer_wait || key->type == WH_EVENT_timer_blame) {
        struct wh_timer *timer = wh_by_id(closing->timers, key->other);
        return !timer ? NULL : key->type == WH_EVENT_timer_wait ? timer->waits : timer->culprits;
    }
    return !tally->actor                      ? NULL
           : key->type == WH_EVENT_wait_tally ? tally->resource->waits
           : key->type == WH_EVENT_blame      ? tally->resource->blames
                                              : wh_samples_for(tally->resource, tally->op);
}

static void add_collections(struct wh_process *process, struct wh_thread *thread,
                            const struct wh_sum *sum)
{
    process->gc.count += sum->count;
    process->gc.time_ns += sum->time_ns;
    if (thread) {
        thread->gc_count += sum->count;
        thread->gc_ns += sum->time_ns;
    }
}

static GHashTable *index_of(GHashTable *indexes, GPtrArray *list)
{
    GHashTable *index = g_hash_table_lookup(indexes, list);
    if (!index)
        g_hash_table_insert(indexes, list, index = wh_tally_index_new());
    return index;
}

/* Blames are sorted later, once they have been held to the waits. So are timers' lists. */
void wh_close_tallies(struct wh_closing *closing)
{
    g_autoptr(GHashTable) indexes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref); /* by list */
    size_t at = 0;
    for (const struct wh_sum *sum; (sum = wh_sums_next(closing->ledger->sums, &at));) {
        if (sum->key.type == WH_EVENT_native_sample || sum->key.type == WH_EVENT_loop_sample)
            continue;
        struct wh_tally key = tally_of(closing, sum);
        if (sum->key.type == WH_EVENT_gc_tally)
            add_collections(closing->process, wh_thread_of(key.actor), sum);
        GPtrArray *list = list_for(closing, &sum->key, &key);
        if (list)
            wh_tally_add(index_of(indexes, list), list, key, sum->count, sum->time_ns);
    }
    g_ptr_array_sort(closing->process->samples, wh_tally_compare);
    WH_EACH (struct wh_resource, resource, closing->process->resources) {
        g_ptr_array_sort(resource->waits, wh_tally_compare);
        g_ptr_array_sort(resource->hand_offs, wh_tally_compare);
        g_ptr_array_sort(resource->blame_samples, wh_tally_compare);
        g_ptr_array_sort(resource->user_samples, wh_tally_compare);
    }
}

/* Tallies as keys of a table, and in order. */
#include "analysis/model/ledger.h"

static guint hash_key(const void *pointer)
{
    const struct wh_tally *key = pointer;
    const void *parts[] = {key->resource, key->thread, key->waiter, key->waits_for, key->stack};
    uint64_t hash = key->op | key->cause << 8 | key->state << 16 | key->activity << 24;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ (uintptr_t)parts[i]) * 0x9e3779b97f4a7c15;
    return (guint)(hash >> 32);
}

static gboolean same_key(const void *first, const void *second)
{
    const struct wh_tally *a = first;
    const struct wh_tally *b = second;
    return a->resource == b->resource && a->thread == b->thread && a->waiter == b->waiter &&
           a->waits_for == b->waits_for && a->stack == b->stack && a->op == b->op &&
           a->cause == b->cause && a->state == b->state && a->activity == b->activity;
}

GHashTable *wh_tally_table_new(GDestroyNotify free_tally)
{
    return g_hash_table_new_full(hash_key, same_key, free_tally, NULL);
}

void wh_tally_add(GHashTable *table, const struct wh_tally *tally)
{
    struct wh_tally *sum = g_hash_table_lookup(table, tally);
    if (sum) {
        sum->count += tally->count;
        sum->time_ns += tally->time_ns;
    } else {
        g_hash_table_add(table, g_memdup2(tally, sizeof *tally));
    }
}

#define ID(pointer) ((pointer) ? (pointer)->id : 0)

int wh_tally_compare(const void *first, const void *second)
{
    const struct wh_tally *a = *(struct wh_tally *const *)first;
    const struct wh_tally *b = *(struct wh_tally *const *)second;
    return WH_COMPARE(b->time_ns, a->time_ns) ?: WH_COMPARE(ID(a->thread), ID(b->thread))
      ?: WH_COMPARE(ID(a->waiter), ID(b->waiter)) ?: WH_COMPARE(ID(a->stack), ID(b->stack))
      ?: WH_COMPARE(a->op, b->op) ?: WH_COMPARE(a->cause, b->cause) ?: WH_COMPARE(a->state, b->state)
      ?: WH_COMPARE(a->activity, b->activity) ?: WH_COMPARE(ID(a->waits_for), ID(b->waits_for));
}

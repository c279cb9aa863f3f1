#include "tracer/base/table.h"

#include "tracer/base/allocator.h"

enum {
    FIRST_BUCKETS = 512,
    MOST_BUCKETS = 65536,
};

static struct wh_table *tables;

/* The index compares whole hashes, and wh_mix() of a key is one to one. */
static int same_hash_is_same_key(struct cds_lfht_node *node, const void *key)
{
    (void)node;
    (void)key;
    return 1;
}

bool wh_table_create(struct wh_table *table)
{
    table->buckets = FIRST_BUCKETS;
    /* With all its buckets allocated now, it cannot fail to grow: liburcu would abort. */
    table->index =
        cds_lfht_new_flavor(FIRST_BUCKETS, MOST_BUCKETS, MOST_BUCKETS, 0, &urcu_bp_flavor, NULL);
    table->next = tables;
    tables = table;
    return table->index && wh_pool_map(&table->pool);
}

void *wh_table_find(struct wh_table *table, uint64_t key)
{
    struct cds_lfht_iter found;
    urcu_bp_read_lock();
    cds_lfht_lookup(table->index, wh_mix(0, key), same_hash_is_same_key, NULL, &found);
    urcu_bp_read_unlock();
    return cds_lfht_iter_get_node(&found);
}

void *wh_table_add(struct wh_table *table, uint64_t key, void *record)
{
    urcu_bp_read_lock();
    void *winner =
        cds_lfht_add_unique(table->index, wh_mix(0, key), same_hash_is_same_key, NULL, record);
    urcu_bp_read_unlock();
    if (winner != record)
        wh_pool_give(&table->pool, record);
    return winner;
}

void wh_table_remove(struct wh_table *table, void *record)
{
    struct wh_entry *entry = record;
    urcu_bp_read_lock();
    bool was_present = cds_lfht_del(table->index, &entry->node) == 0;
    urcu_bp_read_unlock();
    if (!was_present)
        return;
    entry->next_removed = WH_LOAD(table->removed);
    while (!WH_REPLACE(table->removed, &entry->next_removed, entry))
        continue;
}

static void grow(struct wh_table *table)
{
    uint32_t buckets = table->buckets;
    while (buckets < WH_LOAD(table->pool.used) && buckets < MOST_BUCKETS)
        buckets *= 2;
    /* liburcu allocates for a large step. Without it, look-ups are only slower. */
    if (buckets != table->buckets && !wh_allocator_is_diverted())
        cds_lfht_resize(table->index, buckets);
    table->buckets = buckets;
}

bool wh_tables_need_maintenance(void)
{
    for (const struct wh_table *table = tables; table; table = table->next)
        if (WH_LOAD(table->removed) ||
            wh_min(WH_LOAD(table->pool.used), MOST_BUCKETS) > table->buckets)
            return true;
    return false;
}

void wh_tables_maintain(void)
{
    for (struct wh_table *table = tables; table; table = table->next)
        table->cooling = WH_SWAP(table->removed, NULL);
    urcu_bp_synchronize_rcu();
    for (struct wh_table *table = tables; table; table = table->next) {
        for (struct wh_entry *entry = table->cooling, *next; entry; entry = next) {
            next = entry->next_removed;
            wh_pool_give(&table->pool, entry);
        }
        grow(table);
    }
}

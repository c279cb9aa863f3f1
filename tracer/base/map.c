#include "tracer/base/map.h"

#include "tracer/base/allocator.h"

enum {
    FIRST_BUCKETS = 512,
    MOST_BUCKETS = 65536,
};

static struct cds_hlist_head maps;

/* The index compares whole hashes, and wh_mix() of a key is one to one. */
static int same_hash_is_same_key(struct cds_lfht_node *node, const void *key)
{
    (void)node;
    (void)key;
    return 1;
}

bool wh_map_create(struct wh_map *map)
{
    map->buckets = FIRST_BUCKETS;
    /* With all its buckets allocated now, it cannot fail to grow: liburcu would abort. */
    map->index =
        cds_lfht_new_flavor(FIRST_BUCKETS, MOST_BUCKETS, MOST_BUCKETS, 0, &urcu_bp_flavor, NULL);
    cds_hlist_add_head(&map->link, &maps);
    return map->index && wh_slab_reserve(&map->slab);
}

void *wh_map_find(struct wh_map *map, uint64_t key)
{
    struct cds_lfht_iter found;
    urcu_bp_read_lock();
    cds_lfht_lookup(map->index, wh_mix(0, key), same_hash_is_same_key, NULL, &found);
    urcu_bp_read_unlock();
    return cds_lfht_iter_get_node(&found);
}

void *wh_map_add(struct wh_map *map, uint64_t key, void *record)
{
    urcu_bp_read_lock();
    void *winner =
        cds_lfht_add_unique(map->index, wh_mix(0, key), same_hash_is_same_key, NULL, record);
    urcu_bp_read_unlock();
    if (winner != record)
        wh_slab_give(&map->slab, record);
    return winner;
}

void wh_map_remove(struct wh_map *map, void *record)
{
    struct wh_map_node *link = record;
    urcu_bp_read_lock();
    bool was_present = cds_lfht_del(map->index, &link->node) == 0;
    urcu_bp_read_unlock();
    if (!was_present)
        return;
    cds_lfs_push(&map->removed, &link->removal);
}

static void grow(struct wh_map *map)
{
    uint32_t buckets = map->buckets;
    while (buckets < WH_LOAD(map->slab.used) && buckets < MOST_BUCKETS)
        buckets *= 2;
    /* liburcu allocates for a large step. Without it, look-ups are only slower. */
    if (buckets != map->buckets && !wh_allocator_is_diverted())
        cds_lfht_resize(map->index, buckets);
    map->buckets = buckets;
}

bool wh_maps_need_maintenance(void)
{
    struct wh_map *map;
    cds_hlist_for_each_entry_2 (map, &maps, link)
        if (!cds_lfs_empty(&map->removed) ||
            wh_min(WH_LOAD(map->slab.used), MOST_BUCKETS) > map->buckets)
            return true;
    return false;
}

void wh_maps_maintain(void)
{
    struct wh_map *map;
    cds_hlist_for_each_entry_2 (map, &maps, link)
        map->cooling = __cds_lfs_pop_all(&map->removed);
    urcu_bp_synchronize_rcu();
    cds_hlist_for_each_entry_2 (map, &maps, link) {
        struct cds_lfs_node *node, *next;
        if (map->cooling)
            cds_lfs_for_each_safe (map->cooling, node, next)
                wh_slab_give(&map->slab, caa_container_of(node, struct wh_map_node, removal));
        grow(map);
    }
}

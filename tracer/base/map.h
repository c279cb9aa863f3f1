/*
 * A slab whose records are found by a 64-bit key, through a lock-free liburcu hash map. Any
 * thread finds, adds and removes; only the recorder grows the map and reclaims what was removed.
 */
#pragma once

#include "tracer/base/slab.h"

#include <urcu/urcu-bp.h>

#include <urcu/hlist.h>
#include <urcu/lfstack.h>
#include <urcu/rculfhash.h>

/* The first member of every record. */
struct wh_map_node {
    struct cds_lfht_node node;
    struct cds_lfs_node removal;
};

struct wh_map {
    struct wh_slab slab;
    struct cds_lfht *index;
    uint32_t buckets;
    struct __cds_lfs_stack removed;
    struct cds_lfs_head *cooling;
    struct cds_hlist_node link;
};

#define WH_MAP(type, count)          \
    {                                \
        .slab = WH_SLAB(type, count) \
    }

bool wh_map_create(struct wh_map *map);
void *wh_map_find(struct wh_map *map, uint64_t key);
/* Adds a record taken from the map's slab. If the key is there, returns that record instead. */
void *wh_map_add(struct wh_map *map, uint64_t key, void *record);
void wh_map_remove(struct wh_map *map, void *record);

bool wh_maps_need_maintenance(void);
/* Waits out every RCU reader, then reclaims and grows all maps. */
void wh_maps_maintain(void);

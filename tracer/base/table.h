/*
 * A pool whose records are found by a 64-bit key, through a lock-free liburcu hash table. Any
 * thread finds, adds and removes; only the recorder grows the table and reclaims what was removed.
 */
#pragma once

#include "tracer/base/pool.h"

#include <urcu/urcu-bp.h>

#include <urcu/rculfhash.h>

/* The first member of every record. */
struct wh_entry {
    struct cds_lfht_node node;
    struct wh_entry *next_removed;
};

struct wh_table {
    struct wh_pool pool;
    struct cds_lfht *index;
    uint32_t buckets;
    struct wh_entry *removed;
    struct wh_entry *cooling;
    struct wh_table *next;
};

#define WH_TABLE(type, count)        \
    {                                \
        .pool = WH_POOL(type, count) \
    }

bool wh_table_create(struct wh_table *table);
void *wh_table_find(struct wh_table *table, uint64_t key);
/* Adds a record taken from the table's pool. If the key is there, returns that record instead. */
void *wh_table_add(struct wh_table *table, uint64_t key, void *record);
void wh_table_remove(struct wh_table *table, void *record);

bool wh_tables_need_maintenance(void);
/* Waits out every RCU reader, then reclaims and grows all tables. */
void wh_tables_maintain(void);

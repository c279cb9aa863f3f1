/*
 * Maps whose records are freed once nothing has held them or looked them up for a whole era.
 * A record that is used again has a new id, so a stale id is only ever unknown.
 */
#pragma once

#include "tracer/base/map.h"

#include <urcu/hlist.h>

/* The first member of every record. */
struct wh_aged {
    struct wh_map_node link;
    uint32_t id;  /* its number in the slab, plus the slab's capacity for each earlier use */
    uint32_t era; /* the last in which it was wanted; 0 while it is free */
};

struct wh_aging {
    struct wh_map map;
    uint32_t live;
    uint32_t requests; /* for a new record, in this era */
    struct cds_hlist_node link;
};

#define WH_AGING(type, count)      \
    {                              \
        .map = WH_MAP(type, count) \
    }

/* Part of the key of every cache of ids, so that what is in use is looked up in each era. */
extern uint32_t wh_era;

static inline uint64_t wh_era_salt(void)
{
    return WH_LOAD(wh_era) * 0xa0761d6478bd642fULL;
}

/* The records that a thread last looked up. */
struct wh_in_hand {
    void *records[8];
    uint8_t picked_up;
};

extern __thread struct wh_in_hand *wh_in_hand; /* NULL in a thread that is not traced */

bool wh_aging_create(struct wh_aging *aging);
void *wh_aged_find(struct wh_aging *aging, uint64_t key);
/* A record whose first member is set, or NULL. It does not age unless it is added. */
void *wh_aged_take(struct wh_aging *aging);
/* If the key is there, returns that record instead, or NULL if it has just been freed. */
void *wh_aged_add(struct wh_aging *aging, uint64_t key, void *record);

/* NULL for 0 and for a stale id. `capacity` is the map's, as a constant to divide by. */
static inline void *wh_aged_by_id(const struct wh_aging *aging, uint32_t capacity, uint32_t id)
{
    struct wh_aged *aged = id ? wh_slab_record(&aging->map.slab, (id - 1) % capacity + 1) : NULL;
    return aged && WH_LOAD(aged->era) && WH_LOAD(aged->id) == id ? aged : NULL;
}

/* Marks a record, which may be NULL, as wanted in this era. Returns false if it is free. */
bool wh_aged_keep(void *record);
/* The same, and it is kept until this thread has put it where a sweep looks. */
bool wh_aged_pick_up(void *record);

/* The rest is the recorder's. */

enum wh_crowding {
    WH_ROOMY,
    WH_CROWDED, /* a map is nearly full */
    WH_FILLING, /* one is half full, and many of its records are new */
};

enum wh_crowding wh_aging_crowding(void);
/* Frees the record if it was not wanted in this era. Its memory stays until maps are maintained.
 */
bool wh_aged_expire(struct wh_aging *aging, void *record);
void wh_era_end(void);

static inline bool wh_aged_is_wanted(const struct wh_aged *aged)
{
    return WH_LOAD(aged->era) >= wh_era;
}

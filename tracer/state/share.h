/* The instances that stand for a semaphore in memory that processes share. */
#pragma once

#include "tracer/state/instance.h"

struct wh_live_share {
    struct wh_instance *instance; /* NULL while the record is free */
    uint32_t instance_id;
    const void *semaphore;
    uint32_t room; /* of the empty queue whose room it counts, once this process has got an item */
    bool is_binary;
    bool is_signal; /* this process has released it without holding it */

    /* The recorder's. */
    uint64_t device, inode;
    uint64_t depth_read_ns;
    uint32_t depth;
    bool was_sought, emitted_signal;
    uint32_t defined_in, emitted_resource;
};

extern struct wh_slab wh_shares;

bool wh_shares_start(void);
/* Does nothing past the limit. */
void wh_share_add(struct wh_instance *instance, struct wh_live_share share);

/* NULL if it has none. */
static inline struct wh_live_share *wh_share_of(const struct wh_instance *instance)
{
    struct wh_live_share *share = WH_LOAD(instance->share);
    return wh_slab_has(&wh_shares, share) && WH_LOAD(share->instance) == instance ? share : NULL;
}

static inline bool wh_share_is_live(const struct wh_live_share *share)
{
    const struct wh_instance *instance = WH_LOAD(share->instance);
    return instance && instance->id == share->instance_id && WH_LOAD(instance->address);
}

/* The recorder's: how many threads of all processes sleep on it, and freeing those that lapsed. */
uint32_t wh_share_sleepers(const struct wh_live_share *share);
void wh_shares_collect(void);
/* Of the queue whose room it counts, with every process's items; else 0. */
uint32_t wh_share_depth(const struct wh_live_share *share);

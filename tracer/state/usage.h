/* Each thread's counters for each resource and operation. */
#pragma once

#include "tracer/state/actor.h"

bool wh_usages_start(void);
struct wh_live_usage *wh_usage_load(struct wh_live_actor *actor, struct wh_live_resource *resource,
                                    enum wh_op op);
void wh_usages_free(struct wh_live_actor *actor);
/* The recorder's: frees those of resources that have just been freed. */
void wh_usages_sweep(struct wh_live_actor *actor);

static inline struct wh_live_usage **
wh_usage_slot(struct wh_live_actor *actor, const struct wh_live_resource *resource, enum wh_op op)
{
    return &actor->usage_cache[wh_slot_of((const char *)resource + op, WH_USAGE_CACHE_BITS)];
}

/* Never NULL: past the limit, counts go to a row that nobody reads. */
static inline struct wh_live_usage *wh_usage(struct wh_live_actor *actor,
                                             struct wh_live_resource *resource, enum wh_op op)
{
    struct wh_live_usage *usage = *wh_usage_slot(actor, resource, op);
    if (WH_LIKELY(usage && usage->resource == resource && usage->op == op))
        return usage;
    return wh_usage_load(actor, resource, op);
}

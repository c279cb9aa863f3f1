/* The registry of live instances, by address. */
#pragma once

#include "tracer/state/actor.h"

extern struct wh_map wh_instances;

bool wh_instances_start(void);

struct wh_instance *wh_instance_load(struct wh_live_actor *actor, const void *address,
                                     enum wh_found_by found_by);

/* A signal handler can take native locks, and must not evict what a wrapper is in the midst of. */
static inline struct wh_recent *wh_instance_slot(struct wh_live_actor *actor, const void *address,
                                                 enum wh_found_by found_by)
{
    struct wh_recent *cache = found_by == WH_BY_NATIVE_CALL ? actor->recent_native : actor->recent;
    return &cache[wh_slot_of(address, WH_RECENT_BITS)];
}

/* Finds one that this actor used lately, without touching the shared map. */
static inline struct wh_instance *wh_instance_cached(struct wh_live_actor *actor,
                                                     const void *address, enum wh_found_by found_by)
{
    struct wh_instance *instance = wh_instance_slot(actor, address, found_by)->instance;
    return instance && WH_LOAD(instance->address) == address && instance->found_by == found_by
               ? instance
               : NULL;
}

static inline struct wh_instance *wh_instance_find(struct wh_live_actor *actor, const void *address,
                                                   enum wh_found_by found_by)
{
    struct wh_instance *instance = wh_instance_cached(actor, address, found_by);
    return WH_LIKELY(instance) ? instance : wh_instance_load(actor, address, found_by);
}

static inline void wh_instance_remember(struct wh_live_actor *actor, const void *address,
                                        struct wh_instance *instance, struct wh_live_usage *usage,
                                        enum wh_shortcut shortcut)
{
    *wh_instance_slot(actor, address, instance->found_by) =
        (struct wh_recent){instance, usage, instance->id, shortcut};
}

/* Whether one that has a shortcut is the instance now at this address. */
static inline bool wh_instance_is_still(const struct wh_recent *recent, const void *address)
{
    return WH_LIKELY(WH_LOAD(recent->instance->address) == address) &&
           WH_LIKELY(recent->instance->id == recent->instance_id);
}

/* Registers one, unless another thread just has. Returns NULL past the limit. */
struct wh_instance *wh_instance_add(struct wh_live_actor *actor, const void *address,
                                    enum wh_found_by found_by, struct wh_live_resource *resource);
/* Ends whatever was at the address, so that the next instance there is a new one. */
void wh_instance_forget(struct wh_live_actor *actor, const void *address);

/* The recorder's: whether many forgotten instances await reclaiming, and eviction of idle ones. */
bool wh_instances_are_churning(void);
void wh_instances_make_room(void);
void wh_instances_forget_idle(enum wh_found_by found_by);

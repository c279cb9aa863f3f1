#include "tracer/state/instance.h"

#include "tracer/base/clock.h"
#include "tracer/state/blame.h"
#include "tracer/state/hold.h"
#include "tracer/state/notice.h"
#include "tracer/state/queue.h"

enum {
    MOST_INSTANCES = 98304
};

struct wh_map wh_instances = WH_MAP(struct wh_instance, MOST_INSTANCES);

static uint32_t last_id;
static uint32_t last_id_with_room;

bool wh_instances_start(void)
{
    return wh_map_create(&wh_instances);
}

static bool is_expendable(const struct wh_instance *instance)
{
    return instance->found_by >= WH_BY_NATIVE_CALL;
}

static void retire(struct wh_instance *instance)
{
    if (!WH_SWAP(instance->address, NULL))
        return;
    if (is_expendable(instance) || WH_LOAD(instance->waiters.count))
        wh_waiters_close(instance);
    if (WH_LOAD(instance->waiters.count))
        wh_waiters_detach(instance);
    if ((wh_instance_has(instance, WH_HAS_DEPTH) || instance->has_condition) && instance->queue)
        wh_queue_free(instance);
    wh_map_remove(&wh_instances, instance);
}

void wh_instance_forget(struct wh_live_actor *actor, const void *address)
{
    struct wh_instance *instance = wh_map_find(&wh_instances, (uintptr_t)address);
    if (!instance)
        return;
    if (instance->owner)
        wh_hold_break(actor, instance, wh_now());
    retire(instance);
}

WH_OUT_OF_LINE struct wh_instance *wh_instance_load(struct wh_live_actor *actor,
                                                    const void *address, enum wh_found_by found_by)
{
    struct wh_instance *instance = wh_map_find(&wh_instances, (uintptr_t)address);
    if (instance && instance->found_by != found_by) {
        wh_instance_forget(actor, address);
        return NULL;
    }
    if (instance)
        wh_instance_remember(actor, address, instance, NULL, WH_NO_SHORTCUT);
    return instance;
}

struct wh_instance *wh_instance_add(struct wh_live_actor *actor, const void *address,
                                    enum wh_found_by found_by, struct wh_live_resource *resource)
{
    struct wh_instance *instance = wh_slab_take(&wh_instances.slab);
    if (!instance) {
        wh_notice(WH_LIMIT_LOCKS);
        return NULL;
    }
    uint32_t id;
    do
        id = WH_ADD(last_id, 1) + 1;
    while (!id);
    *instance = (struct wh_instance){
        .resource = resource, .id = id, .kind = wh_resource_kind(resource), .found_by = found_by};

    /* The address comes last, or a thread that once cached this record could take a loser. */
    struct wh_instance *added = wh_map_add(&wh_instances, (uintptr_t)address, instance);
    if (added == instance) {
        WH_STORE(instance->address, address);
        WH_ADD(resource->definition.instances, 1);
    }
    wh_instance_remember(actor, address, added, NULL, WH_NO_SHORTCUT);
    return added;
}

bool wh_instances_are_churning(void)
{
    return WH_LOAD(last_id) - last_id_with_room > MOST_INSTANCES / 16;
}

static bool is_evictable(const struct wh_instance *instance)
{
    return WH_LOAD(instance->address) && is_expendable(instance) &&
           !WH_LOAD(instance->waiters.count) &&
           (instance->found_by == WH_BY_WAIT ||
            !(WH_LOAD(instance->owner) || WH_LOAD(instance->readers)));
}

void wh_instances_make_room(void)
{
    bool churning = wh_instances_are_churning();
    if (churning)
        last_id_with_room = WH_LOAD(last_id);
    if (!churning || WH_LOAD(wh_instances.slab.used) < MOST_INSTANCES * 3 / 4)
        return;
    uint32_t live = 0;
    WH_SLAB_EACH (struct wh_instance, instance, wh_instances.slab)
        live += WH_LOAD(instance->address) != NULL;
    WH_SLAB_EACH (struct wh_instance, instance, wh_instances.slab)
        if (live > MOST_INSTANCES * 3 / 4 && is_evictable(instance))
            retire(instance);
}

void wh_instances_forget_idle(enum wh_found_by found_by)
{
    WH_SLAB_EACH (struct wh_instance, instance, wh_instances.slab)
        if (instance->found_by == found_by && is_evictable(instance))
            retire(instance);
}

#include "tracer/state/usage.h"

#include "tracer/state/notice.h"

enum {
    MOST_USAGES = 49152
};

static struct wh_map usages = WH_MAP(struct wh_live_usage, MOST_USAGES);
static struct wh_live_usage unread;

bool wh_usages_start(void)
{
    unread.resource = wh_resource_others(WH_KIND_LOCK);
    return wh_map_create(&usages);
}

WH_OUT_OF_LINE struct wh_live_usage *wh_usage_load(struct wh_live_actor *actor,
                                                   struct wh_live_resource *resource, enum wh_op op)
{
    uint64_t key =
        (uint64_t)actor->id << 32 | wh_resource_id(resource) % WH_MOST_RESOURCES << 8 | op;
    struct wh_live_usage *usage = wh_map_find(&usages, key);
    if (!usage) {
        usage = wh_slab_take(&usages.slab);
        if (!usage) {
            wh_notice(WH_LIMIT_USAGES);
            return &unread;
        }
        *usage = (struct wh_live_usage){.resource = resource, .op = op};
        struct wh_live_usage *added = wh_map_add(&usages, key, usage);
        if (added != usage)
            return added;
        usage->next = WH_LOAD(actor->usages);
        while (!WH_REPLACE(actor->usages, &usage->next, usage))
            continue;
    }
    *wh_usage_slot(actor, resource, op) = usage;
    return usage;
}

void wh_usages_free(struct wh_live_actor *actor)
{
    for (struct wh_live_usage *usage = actor->usages; usage; usage = usage->next)
        wh_map_remove(&usages, usage);
    actor->usages = NULL;
}

void wh_usages_sweep(struct wh_live_actor *actor)
{
    for (struct wh_live_usage **link = &actor->usages, *usage; (usage = WH_LOAD(*link));) {
        if (WH_LOAD(usage->resource->aged.era)) {
            link = &usage->next;
        } else if (WH_REPLACE(*link, &(struct wh_live_usage *){usage}, usage->next)) {
            WH_REPLACE(*wh_usage_slot(actor, usage->resource, usage->op),
                       &(struct wh_live_usage *){usage}, NULL);
            wh_map_remove(&usages, usage);
        }
    }
}

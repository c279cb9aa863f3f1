#include "tracer/state/resource.h"

#include "tracer/state/notice.h"

enum {
    MOST_RESOURCES = 8192,
    MOST_HISTOGRAMS = 2048,
};

struct wh_table wh_resources = WH_TABLE(struct wh_resource, MOST_RESOURCES);
static struct wh_pool histograms = WH_POOL(struct wh_histogram, MOST_HISTOGRAMS);

static struct wh_resource *take_resource(const struct wh_resource_event *definition)
{
    struct wh_resource *resource = wh_pool_take(&wh_resources.pool);
    if (resource) {
        *resource = (struct wh_resource){.definition = *definition};
        resource->definition.resource = wh_pool_number(&wh_resources.pool, resource);
    }
    return resource;
}

bool wh_resources_start(void)
{
    if (!wh_table_create(&wh_resources) || !wh_pool_map(&histograms))
        return false;
    for (enum wh_kind kind = 0; kind < WH_COUNT_OF(kind); kind++)
        take_resource(&(struct wh_resource_event){.kind = kind, .name = "(others)"});
    return true;
}

struct wh_resource *wh_resource(uint32_t id)
{
    return wh_pool_record(&wh_resources.pool, id);
}

struct wh_resource *wh_resource_others(enum wh_kind kind)
{
    return wh_resource(kind + 1);
}

struct wh_resource *wh_resource_get(uint64_t key, const struct wh_resource_event *definition)
{
    struct wh_resource *resource = wh_resource_find(key);
    if (resource)
        return resource;
    resource = take_resource(definition);
    if (resource)
        return wh_table_add(&wh_resources, key, resource);
    wh_notice(WH_LIMIT_RESOURCES);
    return wh_resource_others(definition->kind);
}

struct wh_resource *wh_resource_waited_at(enum wh_kind kind, uint32_t stack)
{
    struct wh_resource_event definition = {
        .kind = kind, .site = stack, .waits_only = true, .adopted = true};
    return wh_resource_get(wh_resource_key(kind, stack), &definition);
}

WH_COLD static struct wh_histogram *add_histogram(struct wh_histogram **slot)
{
    struct wh_histogram *histogram = wh_pool_take(&histograms);
    struct wh_histogram *other = NULL;
    if (!histogram || WH_REPLACE(*slot, &other, histogram))
        return histogram;
    wh_pool_give(&histograms, histogram);
    return other;
}

void wh_resource_measure(struct wh_resource *resource, enum wh_measure measure, uint64_t ns,
                         uint32_t weight)
{
    struct wh_histogram *histogram = WH_LOAD(resource->histograms[measure]);
    if (WH_UNLIKELY(!histogram))
        histogram = add_histogram(&resource->histograms[measure]);
    if (WH_LIKELY(histogram))
        wh_histogram_add(histogram, ns, weight);
}

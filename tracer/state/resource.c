#include "tracer/state/resource.h"

#include "tracer/state/notice.h"
#include "tracer/state/stack.h"
#include "tracer/state/text.h"

#include <string.h>

enum {
    MOST_HISTOGRAMS = 2048
};

struct wh_aging wh_resources = WH_AGING(struct wh_live_resource, WH_MOST_RESOURCES);
/* Apart, since every lock is held but few are waited for. */
static struct wh_slab hold_histograms = WH_SLAB(struct wh_live_histogram, MOST_HISTOGRAMS);
static struct wh_slab other_histograms = WH_SLAB(struct wh_live_histogram, MOST_HISTOGRAMS);

static struct wh_slab *histograms_of(enum wh_measure measure)
{
    return measure == WH_MEASURE_HOLD ? &hold_histograms : &other_histograms;
}

static struct wh_live_resource *take_resource(const struct wh_resource_event *definition)
{
    struct wh_live_resource *resource = wh_aged_take(&wh_resources);
    if (resource) {
        resource->definition = *definition;
        resource->definition.resource = resource->aged.id;
    }
    return resource;
}

bool wh_resources_start(void)
{
    if (!wh_aging_create(&wh_resources) || !wh_slab_reserve(&hold_histograms) ||
        !wh_slab_reserve(&other_histograms))
        return false;
    for (enum wh_kind kind = 0; kind < WH_COUNT_OF(kind); kind++)
        take_resource(&(struct wh_resource_event){.kind = kind, .name = "(others)"});
    return true;
}

struct wh_live_resource *wh_resource(uint32_t id)
{
    return wh_aged_by_id(&wh_resources, WH_MOST_RESOURCES, id);
}

struct wh_live_resource *wh_resource_others(enum wh_kind kind)
{
    return wh_resource(kind + 1);
}

struct wh_live_resource *wh_resource_get(uint64_t key, const struct wh_resource_event *definition)
{
    struct wh_live_resource *resource = wh_resource_find(key);
    if (resource)
        return resource;
    resource = take_resource(definition);
    if (resource && (resource = wh_aged_add(&wh_resources, key, resource)))
        return resource;
    wh_notice(WH_LIMIT_RESOURCES);
    return wh_resource_others(definition->kind);
}

struct wh_live_resource *wh_resource_waited_at(enum wh_kind kind, uint32_t stack)
{
    struct wh_resource_event definition = {
        .kind = kind, .site = stack, .waits_only = true, .adopted = true};
    return wh_resource_get(wh_resource_key(kind, stack), &definition);
}

WH_COLD static struct wh_live_histogram *add_histogram(struct wh_slab *slab,
                                                       struct wh_live_histogram **slot)
{
    struct wh_live_histogram *histogram = wh_slab_take(slab);
    struct wh_live_histogram *other = NULL;
    if (!histogram || WH_REPLACE(*slot, &other, histogram))
        return histogram;
    wh_slab_give(slab, histogram);
    return other;
}

void wh_resource_measure(struct wh_live_resource *resource, enum wh_measure measure, uint64_t ns,
                         uint32_t weight)
{
    struct wh_live_histogram *histogram = WH_LOAD(resource->histograms[measure]);
    if (WH_UNLIKELY(!histogram))
        histogram = add_histogram(histograms_of(measure), &resource->histograms[measure]);
    if (WH_LIKELY(histogram))
        wh_histogram_add(histogram, ns, weight);
}

/* All but its definition, which a stale pointer may still be asked for. */
static void clear(struct wh_live_resource *resource)
{
    for (enum wh_measure measure = 0; measure < WH_COUNT_OF(measure); measure++) {
        struct wh_live_histogram *histogram = resource->histograms[measure];
        if (histogram)
            wh_slab_give(histograms_of(measure), memset(histogram, 0, sizeof *histogram));
    }
    memset(resource->histograms, 0,
           sizeof *resource - offsetof(struct wh_live_resource, histograms));
}

uint32_t wh_resources_sweep(void)
{
    uint32_t freed = 0;
    WH_EACH_RESOURCE (resource) {
        if (wh_aged_expire(&wh_resources, resource)) {
            clear(resource);
            freed++;
        } else if (WH_LOAD(resource->aged.era)) {
            wh_aged_keep(wh_frame(resource->definition.site));
            wh_aged_keep(wh_function(resource->definition.storage));
            wh_text_keep(WH_LOAD(resource->definition.name));
            wh_text_keep(resource->definition.type);
        }
    }
    return freed;
}

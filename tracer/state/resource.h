/* A resource is the set of like locks, queues or events that one site made. */
#pragma once

#include "probes/buckets.h"
#include "probes/traits.h"
#include "tracer/state/aging.h"

enum {
    WH_MOST_RESOURCES = 8192
};

struct wh_live_histogram {
    uint64_t longest_ns;
    uint32_t counts[WH_BUCKETS];
    uint32_t emitted[WH_BUCKETS]; /* the recorder's */
};

struct wh_live_resource {
    struct wh_aged aged;
    struct wh_resource_event definition; /* its name, instances and holder change later */
    struct wh_live_histogram *histograms[WH_COUNT_OF(measure)];
    uint32_t name_searches;
    uint32_t suspended_calls; /* for it, each under a signal handler's own call */
    uint32_t earlier_globals; /* how many its module had when it was first made */
    bool is_consumed;         /* a thread has come for an item without returning the last */
    bool lends;               /* an item has come back to one of these queues */
    bool is_fed;              /* a thread has given to its Condition what it had not taken */
    bool has_lost_loans;      /* a thread has ended with one */
    bool is_retried;          /* a thread has slept between two tries for it */
    uint64_t given_ns;        /* when a thread with no loan last put or released */

    /* The recorder's. */
    uint32_t defined_in;
    const char *emitted_name;
    uint64_t emitted_instances;
    uint32_t emitted_holder_pid;
    char holder_name[16];
    bool holder_was_sought;
    struct wh_queue_tally_event queues;
    bool queues_were_active;
};

extern struct wh_aging wh_resources;

bool wh_resources_start(void);

static inline uint64_t wh_resource_key(enum wh_kind kind, uint64_t site)
{
    return wh_mix(wh_mix(1, kind), site);
}

static inline struct wh_live_resource *wh_resource_find(uint64_t key)
{
    return wh_aged_find(&wh_resources, key);
}

/* Finds or adds. Past the limit, returns the kind's "(others)". */
struct wh_live_resource *wh_resource_get(uint64_t key, const struct wh_resource_event *definition);
struct wh_live_resource *wh_resource_others(enum wh_kind kind);
/* The resource of a kind whose uncontended uses are not seen, by the stack that waits. */
struct wh_live_resource *wh_resource_waited_at(enum wh_kind kind, uint32_t stack);
/* NULL for 0, and once it has been freed. */
struct wh_live_resource *wh_resource(uint32_t id);
/* The recorder's. Returns how many it freed. */
uint32_t wh_resources_sweep(void);

#define WH_EACH_RESOURCE(resource) \
    WH_SLAB_EACH (struct wh_live_resource, resource, wh_resources.map.slab)

static inline uint32_t wh_resource_id(const struct wh_live_resource *resource)
{
    return resource->definition.resource;
}

static inline enum wh_kind wh_resource_kind(const struct wh_live_resource *resource)
{
    return resource->definition.kind;
}

/* Not atomic, for speed: threads in two of its instances can lose each other's count. */
static inline void wh_histogram_add(struct wh_live_histogram *histogram, uint64_t ns,
                                    uint32_t weight)
{
    uint32_t *count = &histogram->counts[wh_bucket_of(ns)];
    if (WH_UNLIKELY(ns > WH_LOAD(histogram->longest_ns)))
        WH_STORE(histogram->longest_ns, ns);
    WH_STORE(*count, WH_LOAD(*count) + weight);
}

void wh_resource_measure(struct wh_live_resource *resource, enum wh_measure measure, uint64_t ns,
                         uint32_t weight);

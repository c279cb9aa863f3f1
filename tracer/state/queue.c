#include "tracer/state/queue.h"

#include "tracer/base/clock.h"
#include "tracer/base/guard.h"
#include "tracer/state/notice.h"
#include "tracer/state/thread.h"

enum {
    MOST_QUEUES = 16384,
    MOST_RINGS = 256,
    RING_SIZE = 512,
};

/* When items were put. A deep queue times every second, fourth... item, with that weight. */
struct ring {
    uint32_t head;
    uint32_t tail;
    struct {
        uint64_t put_ns;
        uint32_t item;
        uint32_t weight;
    } stamps[RING_SIZE];
};

/* Under WH_GUARD(queue). */
struct wh_queue {
    struct wh_live_resource *resource; /* NULL while free */
    struct ring *ring;
    uint64_t puts;
    uint64_t depth;
    uint64_t max_depth;
    uint64_t changed_ns;
    uint64_t stay_ns;
    uint64_t full_ns;
    uint32_t busy_workers;
    bool gone;
    struct wh_store store;
};

static struct wh_slab queues = WH_SLAB(struct wh_queue, MOST_QUEUES);
static struct wh_slab rings = WH_SLAB(struct ring, MOST_RINGS);

bool wh_queues_start(void)
{
    return wh_slab_reserve(&queues) && wh_slab_reserve(&rings);
}

WH_COLD static struct wh_queue *add_queue(struct wh_instance *instance)
{
    struct wh_queue *queue = wh_slab_take(&queues);
    struct wh_queue *other = NULL;
    if (!queue) {
        wh_notice(WH_LIMIT_QUEUES);
    } else if (WH_REPLACE(instance->queue, &other, queue)) {
        WH_STORE(queue->resource, instance->resource);
    } else {
        wh_slab_give(&queues, queue);
        return other;
    }
    return queue;
}

static void advance(struct wh_queue *queue, const struct wh_live_resource *resource, uint64_t now)
{
    uint64_t passed = wh_since(queue->changed_ns, now);
    queue->changed_ns += passed;
    queue->stay_ns += queue->depth * passed;
    uint32_t capacity = resource->definition.capacity;
    bool has_workers = wh_kind_has(wh_resource_kind(resource), WH_HAS_WORKERS);
    if (capacity && (has_workers ? queue->busy_workers : queue->depth) >= capacity)
        queue->full_ns += passed;
}

static void stamp(struct wh_queue *queue, uint64_t now)
{
    uint32_t weight = 1;
    while (queue->depth / weight >= RING_SIZE / 8)
        weight *= 2;
    if (queue->puts & (weight - 1))
        return;
    if (!queue->ring)
        queue->ring = wh_slab_take(&rings);
    struct ring *ring = queue->ring;
    if (!ring || ring->tail - ring->head == RING_SIZE)
        return;
    size_t slot = ring->tail++ % RING_SIZE;
    ring->stamps[slot].put_ns = now;
    ring->stamps[slot].item = (uint32_t)queue->puts;
    ring->stamps[slot].weight = weight;
}

static void drop_ring(struct wh_queue *queue)
{
    if (queue->ring) {
        queue->ring->head = queue->ring->tail = 0;
        wh_slab_give(&rings, queue->ring);
    }
    queue->ring = NULL;
}

/* With no session only the depth is kept, and the GIL keeps its writers apart. */
static inline bool keeps_only_depth(const struct wh_instance *instance)
{
    return !wh_recording() && !WH_LOAD(instance->queue->ring) && wh_self && wh_self->gil.is_held &&
           !wh_self->gil.is_transient && !wh_instance_has(instance, WH_HAS_WORKERS);
}

void wh_queue_put(struct wh_instance *instance, bool fifo, uint64_t now)
{
    struct wh_queue *queue = WH_LIKELY(instance->queue) ? instance->queue : add_queue(instance);
    if (!queue)
        return;
    if (keeps_only_depth(instance)) {
        WH_STORE(queue->depth, queue->depth + 1);
        return;
    }
    WH_GUARD(queue);
    advance(queue, instance->resource, now);
    if (fifo && wh_recording())
        stamp(queue, now);
    queue->puts++;
    queue->max_depth = wh_max(queue->max_depth, ++queue->depth);
}

void wh_queue_got(struct wh_instance *instance, uint64_t now)
{
    struct wh_queue *queue = instance->queue;
    if (!queue)
        return;
    if (keeps_only_depth(instance)) {
        WH_STORE(queue->depth, queue->depth - (queue->depth > 0));
        return;
    }
    WH_GUARD(queue);
    advance(queue, instance->resource, now);
    queue->busy_workers++;
    if (!queue->depth)
        return;
    uint32_t item = (uint32_t)(queue->puts - queue->depth--);
    struct ring *ring = queue->ring;
    if (!ring || ring->head == ring->tail || ring->stamps[ring->head % RING_SIZE].item != item)
        return;
    size_t slot = ring->head++ % RING_SIZE;
    wh_resource_measure(instance->resource, WH_MEASURE_STAY,
                        wh_since(ring->stamps[slot].put_ns, now), ring->stamps[slot].weight);
}

void wh_queue_is_empty(struct wh_instance *instance, uint64_t now)
{
    struct wh_queue *queue = instance->queue;
    if (!queue || !WH_LOAD(queue->depth))
        return;
    WH_GUARD(queue);
    advance(queue, instance->resource, now);
    queue->depth = 0;
    drop_ring(queue);
}

void wh_queue_set_depth(struct wh_instance *instance, uint64_t depth, uint64_t now)
{
    struct wh_queue *queue = instance->queue;
    WH_GUARD(queue);
    advance(queue, instance->resource, now);
    queue->depth = depth;
    queue->max_depth = wh_max(queue->max_depth, depth);
}

struct wh_store *wh_queue_store(struct wh_instance *instance, bool add)
{
    struct wh_queue *queue = instance->queue ?: add ? add_queue(instance) : NULL;
    return queue ? &queue->store : NULL;
}

void wh_queue_worker_free(struct wh_instance *instance, uint64_t now)
{
    struct wh_queue *queue = WH_LOAD(instance->queue);
    if (!queue)
        return;
    WH_GUARD(queue);
    advance(queue, instance->resource, now);
    queue->busy_workers -= queue->busy_workers > 0;
}

void wh_queue_free(struct wh_instance *instance)
{
    struct wh_queue *queue = WH_SWAP(instance->queue, NULL);
    WH_GUARD(queue);
    advance(queue, instance->resource, wh_now());
    drop_ring(queue);
    queue->depth = queue->busy_workers = 0;
    queue->gone = true;
}

uint64_t wh_queue_depth(struct wh_instance *instance)
{
    /* The lock may have been reused since the caller looked, so the pointer is checked. */
    const struct wh_queue *queue = WH_LOAD(instance->queue);
    return wh_slab_has(&queues, queue) ? WH_LOAD(queue->depth) : 0;
}

void wh_queues_collect(uint64_t now)
{
    struct wh_queue_tally_event unheard = {0};
    WH_EACH_RESOURCE (resource)
        resource->queues.depth = 0;
    WH_SLAB_EACH (struct wh_queue, queue, queues) {
        struct wh_live_resource *resource = WH_LOAD(queue->resource);
        if (!resource)
            continue;
        WH_GUARD(queue);
        advance(queue, resource, now);
        struct wh_queue_tally_event *sum = wh_recording() ? &resource->queues : &unheard;
        sum->depth += queue->depth;
        sum->max_depth = wh_max(wh_max(sum->max_depth, queue->max_depth), sum->depth);
        sum->stay_ns += queue->stay_ns;
        sum->full_ns += queue->full_ns;
        if (!queue->max_depth)
            drop_ring(queue);
        queue->max_depth = queue->depth;
        queue->stay_ns = queue->full_ns = 0;
        if (queue->gone) {
            *queue = (struct wh_queue){0};
            wh_slab_give(&queues, queue);
        }
    }
}

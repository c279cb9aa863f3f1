/* Adds up what each keyframe says of the time since the last. */
#include "analysis/model/ledger.h"

#include "probes/buckets.h"

static guint hash_key(const void *pointer)
{
    const struct wh_tally *key = pointer;
    const void *parts[] = {key->resource, key->thread, key->waiter, key->waits_for, key->stack};
    uint64_t hash = key->op | key->cause << 8 | key->state << 16 | key->activity << 24;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ (uintptr_t)parts[i]) * 0x9e3779b97f4a7c15;
    return (guint)(hash >> 32);
}

static gboolean same_key(const void *first, const void *second)
{
    const struct wh_tally *a = first;
    const struct wh_tally *b = second;
    return a->resource == b->resource && a->thread == b->thread && a->waiter == b->waiter &&
           a->waits_for == b->waits_for && a->stack == b->stack && a->op == b->op &&
           a->cause == b->cause && a->state == b->state && a->activity == b->activity;
}

GHashTable *wh_tally_table_new(GDestroyNotify free_tally)
{
    return g_hash_table_new_full(hash_key, same_key, free_tally, NULL);
}

struct wh_tally *wh_tally_add(GHashTable *table, const struct wh_tally *tally)
{
    struct wh_tally *sum = g_hash_table_lookup(table, tally);
    if (sum) {
        sum->count += tally->count;
        sum->time_ns += tally->time_ns;
    } else {
        sum = g_memdup2(tally, sizeof *tally);
        g_hash_table_add(table, sum);
    }
    return sum;
}

#define ID(pointer) ((pointer) ? (pointer)->id : 0)

int wh_tally_compare(const void *first, const void *second)
{
    const struct wh_tally *a = *(struct wh_tally *const *)first;
    const struct wh_tally *b = *(struct wh_tally *const *)second;
    const uint64_t keys[][2] = {
        {b->time_ns, a->time_ns},
        {ID(a->thread), ID(b->thread)},
        {ID(a->waiter), ID(b->waiter)},
        {ID(a->stack), ID(b->stack)},
        {a->op, b->op},
        {a->cause, b->cause},
        {a->state, b->state},
        {a->activity, b->activity},
        {ID(a->waits_for), ID(b->waits_for)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return WH_COMPARE(keys[i][0], keys[i][1]);
    }
    return 0;
}

static void add(struct wh_ledger *ledger, enum wh_tally_list list, struct wh_tally tally)
{
    if (tally.thread && (tally.resource || list == WH_TALLY_SAMPLES))
        wh_tally_add(ledger->tallies[list], &tally);
}

static void take_gc(struct wh_ledger *ledger, const struct wh_gc_tally_event *event)
{
    ledger->process.gc.count += event->count;
    ledger->process.gc.time_ns += event->time_ns;
    struct wh_thread *thread = wh_thread_by_id(ledger, event->thread);
    if (thread) {
        thread->gc_count += event->count;
        thread->gc_ns += event->time_ns;
    }
}

static void take_queue(struct wh_ledger *ledger, const struct wh_queue_tally_event *event,
                       uint64_t at_ns)
{
    struct wh_resource *resource = wh_resource_by_id(ledger, event->resource);
    if (!resource)
        return;
    struct wh_queue_totals *queue = &resource->queue;
    queue->depth = event->depth;
    queue->max_depth = MAX(queue->max_depth, event->max_depth);
    queue->stay_ns += event->stay_ns;
    queue->full_ns += event->full_ns;
    if (queue->depths)
        g_array_append_vals(queue->depths,
                            &(struct wh_depth){at_ns, event->depth, event->max_depth}, 1);
}

static void take_histogram(struct wh_ledger *ledger, const struct wh_histogram_event *event)
{
    struct wh_resource *resource = wh_resource_by_id(ledger, event->resource);
    if (!resource)
        return;
    struct wh_histogram *histogram = &resource->histograms[event->measure];
    histogram->longest_ns = MAX(histogram->longest_ns, event->longest_ns);
    for (uint32_t i = 0; i < MIN(event->buckets.length, event->counts.length); i++) {
        if (event->buckets.items[i] < WH_BUCKETS)
            wh_histogram_add(histogram, event->buckets.items[i], event->counts.items[i]);
        else
            ledger->inconsistent++;
    }
}

/* The fields that every keyed tally has. */
#define TALLY(event, actor)                                                 \
    .thread = wh_thread_by_id(ledger, (event).actor),                       \
    .stack = wh_stack_by_id(ledger, (event).stack), .count = (event).count, \
    .time_ns = (event).time_ns

void wh_tally_take(struct wh_ledger *ledger, const struct wh_event *event, uint64_t at_ns)
{
    switch (event->type) {
    case WH_EVENT_wait_tally:
        add(ledger, WH_TALLY_WAITS,
            (struct wh_tally){TALLY(event->wait_tally, thread),
                              .resource = wh_resource_by_id(ledger, event->wait_tally.resource),
                              .op = event->wait_tally.op});
        break;
    case WH_EVENT_blame:
        add(ledger, WH_TALLY_BLAMES,
            (struct wh_tally){TALLY(event->blame, holder),
                              .resource = wh_resource_by_id(ledger, event->blame.resource),
                              .waiter = wh_thread_by_id(ledger, event->blame.waiter),
                              .cause = event->blame.cause});
        break;
    case WH_EVENT_blame_sample:
        add(ledger, WH_TALLY_BLAME_SAMPLES,
            (struct wh_tally){TALLY(event->blame_sample, holder),
                              .resource = wh_resource_by_id(ledger, event->blame_sample.resource),
                              .waits_for = wh_resource_by_id(ledger, event->blame_sample.waits_for),
                              .op = event->blame_sample.op, .cause = event->blame_sample.cause,
                              .state = event->blame_sample.state,
                              .activity = event->blame_sample.activity});
        break;
    case WH_EVENT_sample:
        add(ledger, WH_TALLY_SAMPLES,
            (struct wh_tally){TALLY(event->sample, thread), .state = event->sample.state});
        break;
    case WH_EVENT_call_tally:
        wh_calls_take(ledger, &event->call_tally);
        break;
    case WH_EVENT_gc_tally:
        take_gc(ledger, &event->gc_tally);
        break;
    case WH_EVENT_queue_tally:
        take_queue(ledger, &event->queue_tally, at_ns);
        break;
    case WH_EVENT_histogram:
        take_histogram(ledger, &event->histogram);
        break;
    default:
        break;
    }
}

static GPtrArray *home_of(struct wh_ledger *ledger, enum wh_tally_list list,
                          struct wh_resource *resource)
{
    switch (list) {
    case WH_TALLY_WAITS:
        return resource->waits;
    case WH_TALLY_BLAMES:
        return resource->blames;
    case WH_TALLY_BLAME_SAMPLES:
        return resource->blame_samples;
    default:
        return ledger->process.samples;
    }
}

static void fold_list(struct wh_ledger *ledger, enum wh_tally_list list)
{
    g_autoptr(GHashTable) folded = wh_tally_table_new(NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->tallies[list]);
    for (struct wh_tally *tally; (tally = wh_each_next(&each));) {
        struct wh_tally key = *tally;
        g_hash_table_iter_remove(&each);
        key.resource = wh_folded(key.resource);
        key.waits_for = wh_folded(key.waits_for);
        wh_tally_add(folded, &key);
    }
    WH_EACH_VALUE (struct wh_tally, tally, folded)
        g_ptr_array_add(home_of(ledger, list, tally->resource), tally);
}

void wh_tallies_close(struct wh_ledger *ledger)
{
    for (int list = 0; list < WH_TALLY_LISTS; list++)
        fold_list(ledger, list);
    g_ptr_array_sort(ledger->process.samples, wh_tally_compare);
    WH_EACH (struct wh_resource, resource, ledger->process.resources) {
        g_ptr_array_sort(resource->waits, wh_tally_compare);
        g_ptr_array_sort(resource->blames, wh_tally_compare);
        g_ptr_array_sort(resource->blame_samples, wh_tally_compare);
    }
}

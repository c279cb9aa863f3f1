/* Adds up what each keyframe says of the time since the last. */
#include "analysis/model/ledger.h"

#include "probes/buckets.h"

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

/* A keyframe's samples follow its totals. */
static void take_mix_stack(struct wh_ledger *ledger, const struct wh_sample_event *event)
{
    const struct wh_thread *thread = wh_thread_by_id(ledger, event->thread);
    if (!thread || !thread->mixes || !thread->mixes->len)
        return;
    struct wh_state_mix *mix =
        &g_array_index(thread->mixes, struct wh_state_mix, thread->mixes->len - 1);
    if (event->count > mix->stack_samples && mix->time_ns[event->state]) {
        mix->stack = wh_stack_by_id(ledger, event->stack);
        mix->stack_samples = event->count;
    }
}

/* Adds the event's count and time under its stack and the other parts of a key. */
#define ADD(name, ...)                                                                       \
    wh_sums_add(                                                                             \
        ledger->sums,                                                                        \
        &(struct wh_sum){{.type = WH_EVENT_##name, .stack = event->name.stack, __VA_ARGS__}, \
                         event->name.count,                                                  \
                         event->name.time_ns})

void wh_tally_take(struct wh_ledger *ledger, const struct wh_event *event, uint64_t at_ns)
{
    switch (event->type) {
    case WH_EVENT_wait_tally: {
        const struct wh_wait_tally_event *wait = &event->wait_tally;
        ADD(wait_tally, .thread = wait->thread, .resource = wait->resource, .op = wait->op);
        break;
    }
    case WH_EVENT_blame:
        ADD(blame, .thread = event->blame.holder, .resource = event->blame.resource,
            .other = event->blame.waiter, .cause = event->blame.cause);
        break;
    case WH_EVENT_blame_sample: {
        const struct wh_blame_sample_event *sample = &event->blame_sample;
        ADD(blame_sample, .thread = sample->holder, .resource = sample->resource,
            .other = sample->waits_for, .op = sample->op, .cause = sample->cause,
            .state = sample->state, .activity = sample->activity);
        break;
    }
    case WH_EVENT_sample:
        ADD(sample, .thread = event->sample.thread, .state = event->sample.state);
        take_mix_stack(ledger, &event->sample);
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
    case WH_EVENT_load:
        wh_load_add(&ledger->process.load, &event->load);
        break;
    case WH_EVENT_stop:
        wh_load_add_stop(&ledger->process.load, &event->stop);
        break;
    default:
        break;
    }
}

static struct wh_tally tally_of(struct wh_ledger *ledger, const struct wh_sum *sum)
{
    const struct wh_sum_key *key = &sum->key;
    bool is_blame = key->type == WH_EVENT_blame;
    return (struct wh_tally){
        .resource = wh_folded(wh_resource_by_id(ledger, key->resource)),
        .thread = wh_thread_by_id(ledger, key->thread),
        .waiter = is_blame ? wh_thread_by_id(ledger, key->other) : NULL,
        .waits_for = is_blame ? NULL : wh_folded(wh_resource_by_id(ledger, key->other)),
        .stack = wh_stack_by_id(ledger, key->stack),
        .op = key->op,
        .cause = key->cause,
        .state = key->state,
        .activity = key->activity,
        .count = sum->count,
        .time_ns = sum->time_ns,
    };
}

static GPtrArray *list_for(struct wh_ledger *ledger, enum wh_event_type type,
                           struct wh_resource *resource)
{
    switch (type) {
    case WH_EVENT_wait_tally:
        return resource->waits;
    case WH_EVENT_blame:
        return resource->blames;
    case WH_EVENT_blame_sample:
        return resource->blame_samples;
    default:
        return ledger->process.samples;
    }
}

static void fold_sums(struct wh_ledger *ledger, const GArray *sums, enum wh_event_type type)
{
    g_autoptr(GHashTable) folded = wh_tally_table_new(NULL);
    WH_EACH_IN (const struct wh_sum, sum, sums) {
        if (sum->key.type != type)
            continue;
        struct wh_tally tally = tally_of(ledger, sum);
        if (tally.thread && (tally.resource || type == WH_EVENT_sample))
            wh_tally_add(folded, &tally);
    }
    WH_EACH_VALUE (struct wh_tally, tally, folded)
        g_ptr_array_add(list_for(ledger, type, tally->resource), tally);
}

/* Blames are sorted later, once they have been held to the waits. */
void wh_tallies_close(struct wh_ledger *ledger)
{
    g_autoptr(GArray) sums = wh_sums_finish(g_steal_pointer(&ledger->sums));
    fold_sums(ledger, sums, WH_EVENT_wait_tally);
    fold_sums(ledger, sums, WH_EVENT_blame);
    fold_sums(ledger, sums, WH_EVENT_blame_sample);
    fold_sums(ledger, sums, WH_EVENT_sample);
    g_ptr_array_sort(ledger->process.samples, wh_tally_compare);
    WH_EACH (struct wh_resource, resource, ledger->process.resources) {
        g_ptr_array_sort(resource->waits, wh_tally_compare);
        g_ptr_array_sort(resource->blame_samples, wh_tally_compare);
    }
}

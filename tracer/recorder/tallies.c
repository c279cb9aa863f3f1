/* What was added up or noted since the last keyframe. */
#include "tracer/recorder/emit.h"
#include "tracer/recorder/gains.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/shares.h"
#include "tracer/state/episode.h"
#include "tracer/state/queue.h"

static void emit_tally(const struct wh_live_tally *tally)
{
    const struct wh_tally_key *key = &tally->key;
    uint32_t resource = key->type == WH_EVENT_sample ? 0 : wh_define_resource_by_id(key->resource);
    uint32_t stack = wh_define_stack(key->stack);
    uint64_t count = tally->count;
    uint64_t time = tally->time_ns;
    switch (key->type) {
    case WH_EVENT_wait_tally:
        WH_EMIT(wait_tally, key->thread, resource, key->op, stack, count, time, key->other,
                wh_define_stack(key->other_stack), key->gave_up);
        break;
    case WH_EVENT_blame:
        WH_EMIT(blame, resource, key->thread, key->other, stack, key->cause, count, time);
        break;
    case WH_EVENT_blame_sample:
        WH_EMIT(blame_sample, resource, key->op, key->thread, stack, key->cause, key->state,
                key->activity, wh_define_resource_by_id(key->other), count, time,
                wh_define_stack(key->other_stack));
        break;
    case WH_EVENT_sample:
        WH_EMIT(sample, key->thread, stack, key->state, count, time, key->start_ns, key->resource);
        break;
    case WH_EVENT_native_sample:
        WH_EMIT(native_sample, key->thread, stack, key->state, count, time);
        break;
    case WH_EVENT_loop_sample:
        WH_EMIT(loop_sample, key->other, key->thread, stack, wh_define_stack(key->other_stack),
                key->state, key->activity, resource, key->is_long, count, time);
        break;
    case WH_EVENT_timer_wait:
        WH_EMIT(timer_wait, key->other, resource, key->op, count, time);
        break;
    case WH_EVENT_timer_blame:
        WH_EMIT(timer_blame, key->other, resource, key->thread, stack, key->cause, time);
        break;
    default:
        WH_EMIT(gc_tally, key->thread, key->other, count, time);
    }
}

static void emit_example(const struct wh_event *event)
{
    if (event->type == WH_EVENT_wait) {
        wh_define_resource_by_id(event->wait.resource);
        wh_define_stack(event->wait.stack);
        wh_define_stack(event->wait.waker_stack);
    } else if (event->type == WH_EVENT_stretch) {
        wh_define_stack(event->stretch.stack);
    } else if (event->type == WH_EVENT_hold) {
        wh_define_resource_by_id(event->hold.resource);
        wh_define_stack(event->hold.stack);
        wh_define_stack(event->hold.running_stack);
    } else if (event->type == WH_EVENT_gc) {
        wh_define_stack(event->gc.stack);
    } else if (event->type == WH_EVENT_service) {
        wh_define_resource_by_id(event->service.queue);
    }
    wh_emit(event);
}

static void emit_order(const struct wh_order *order)
{
    for (uint32_t i = 0; i < order->length; i++) {
        wh_define_resource_by_id(order->resources[i]);
        wh_define_stack(order->stacks[i]);
    }
    char episode[WH_EPISODE_NAME_SIZE];
    WH_EMIT(lock_order, order->thread, {order->instances, order->length},
            {order->resources, order->length}, {order->stacks, order->length},
            wh_episode_name(order->episode, episode) ? episode : NULL);
}

void wh_emit_batch(const struct wh_batch *batch)
{
    for (uint32_t i = 0; i < wh_min(batch->tally_count, WH_MOST_TALLIES); i++)
        if (!wh_tally_is_empty(&batch->tallies[i]))
            emit_tally(&batch->tallies[i]);
    for (uint32_t i = 0; i < wh_min(batch->example_count, WH_MOST_EXAMPLES); i++)
        emit_example(&batch->examples[i]);
    for (uint32_t i = 0; i < wh_min(batch->order_count, WH_MOST_ORDERS); i++)
        emit_order(&batch->orders[i]);
}

static void emit_histogram(struct wh_live_resource *resource, enum wh_measure measure)
{
    struct wh_gains gains;
    wh_histogram_drain(WH_LOAD(resource->histograms[measure]), &gains);
    if (gains.longest_ns)
        WH_EMIT(histogram, wh_define_resource(resource), measure, gains.longest_ns,
                {gains.buckets, gains.length}, {gains.counts, gains.length});
}

static void emit_queues(struct wh_live_resource *resource)
{
    struct wh_queue_tally_event sum = resource->queues;
    resource->queues = (struct wh_queue_tally_event){0};
    bool is_active = sum.max_depth || sum.stay_ns || sum.full_ns;
    if (is_active || resource->queues_were_active) {
        sum.resource = wh_define_resource(resource);
        wh_emit(&(struct wh_event){.type = WH_EVENT_queue_tally, .queue_tally = sum});
    }
    resource->queues_were_active = is_active;
}

void wh_emit_resources(uint64_t now)
{
    wh_queues_collect(now);
    wh_shares_add_depths(now);
    WH_EACH_RESOURCE (resource) {
        if (resource->defined_in == wh_epoch)
            wh_define_resource(resource); /* again, if it has changed */
        for (enum wh_measure measure = 0; measure < WH_COUNT_OF(measure); measure++)
            emit_histogram(resource, measure);
        emit_queues(resource);
    }
}

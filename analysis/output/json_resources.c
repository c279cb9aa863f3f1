/* A row of `gil`, `locks`, `queues` or `syncs`. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"

enum {
    MOST_WAIT_SITES = 10
};

static json_t *histogram_json(const struct wh_resource *resource, enum wh_measure measure)
{
    const struct wh_histogram *histogram = &resource->histograms[measure];
    json_t *object = json_object();
    WH_SET(object, "count", wh_json_count(resource->process, histogram->count));
    WH_SET(object, "median_ns", wh_json_number_if(histogram->count, histogram->median_ns));
    WH_SET(object, "p99_ns", wh_json_number_if(histogram->count, histogram->p99_ns));
    WH_SET(object, "longest_ns",
           wh_json_number_if(histogram->count || histogram->longest_ns, histogram->longest_ns));
    return object;
}

static json_t *actor_row(const struct wh_actor *actor)
{
    json_t *object = json_object();
    WH_SET(object, "thread", wh_json_actor_name(actor));
    WH_SET(object, "task", wh_json_task_name(actor));
    WH_SET(object, "tid", actor ? wh_json_number(actor->thread->tid) : json_null());
    return object;
}

static void set_lock_figures(json_t *object, const struct wh_resource *resource,
                             const struct wh_usage *usage)
{
    bool counted = !resource->waits_only;
    WH_SET(object, "acquisitions", wh_json_number_if(counted, usage->acquisitions));
    WH_SET(object, "contentions", wh_json_number(usage->contentions));
    WH_SET(object, "wait_ns", wh_json_number(usage->wait_ns));
    WH_SET(object, "held_ns", wh_json_number_if(counted, usage->held_ns));
    WH_SET(object, "held_estimated", json_boolean(usage->held_estimated));
    WH_SET(object, "failed_tries", wh_json_count(resource->process, usage->failed_tries));
    WH_SET(object, "timeouts", wh_json_count(resource->process, usage->timeouts));
    WH_SET(object, "cancellations", wh_json_count(resource->process, usage->cancellations));
    WH_SET(object, "reentries", wh_json_count(resource->process, usage->reentries));
    WH_SET(object, "foreign_releases", wh_json_count(resource->process, usage->foreign_releases));
}

static json_t *scatter_json(const struct wh_resource *resource, const char *figure)
{
    return json_pack("{so}", figure,
                     wh_json_number(wh_series_scatter_ns(&resource->wait_series,
                                                         resource->process->series_keyframe)));
}

static void describe_lock(json_t *object, const struct wh_resource *lock)
{
    set_lock_figures(object, lock, &lock->total[WH_OP_ACQUIRE]);
    WH_SET(object, "unattributed_ns", wh_json_number(lock->unattributed_ns));
    WH_SET(object, "condition_wait_ns", wh_json_number(lock->total[WH_OP_WAIT].wait_ns));
    WH_SET(object, "waits", histogram_json(lock, WH_MEASURE_WAIT));
    WH_SET(object, "holds", histogram_json(lock, WH_MEASURE_HOLD));
    WH_SET(object, "scatter", scatter_json(lock, "wait_ns"));
}

json_t *wh_json_usage(const struct wh_resource *resource, const struct wh_usage *usage)
{
    if (resource->category == WH_CATEGORY_LOCK && usage->op != WH_OP_ACQUIRE)
        return NULL;
    json_t *row = actor_row(usage->actor);
    if (resource->category == WH_CATEGORY_LOCK) {
        set_lock_figures(row, resource, usage);
        return row;
    }
    WH_SET(row, "op", json_string(wh_op_name(usage->op)));
    WH_SET(row, "count", wh_json_number_if(!resource->waits_only, usage->acquisitions));
    WH_SET(row, "contentions", wh_json_number(usage->contentions));
    WH_SET(row, "wait_ns", wh_json_number(usage->wait_ns));
    WH_SET(row, "timeouts", wh_json_count(resource->process, usage->timeouts));
    WH_SET(row, "cancellations", wh_json_count(resource->process, usage->cancellations));
    return row;
}

static void describe_queue(json_t *object, const struct wh_resource *queue)
{
    const struct wh_usage *get = &queue->total[WH_OP_GET];
    const struct wh_usage *put = &queue->total[WH_OP_PUT];
    bool counted = !queue->waits_only, has_depth = wh_sees_depth(queue);
    WH_SET(object, "get_wait_ns", wh_json_number(get->wait_ns));
    WH_SET(object, "put_wait_ns", wh_json_number(put->wait_ns));
    WH_SET(object, "join_wait_ns", wh_json_number(queue->total[WH_OP_JOIN].wait_ns));
    WH_SET(object, "capacity", wh_json_number_if(queue->capacity, queue->capacity));
    WH_SET(object, "puts", wh_json_number_if(counted, put->acquisitions));
    WH_SET(object, "gets", wh_json_number_if(counted, get->acquisitions));
    WH_SET(object, "put_contentions", wh_json_number(put->contentions));
    WH_SET(object, "get_contentions", wh_json_number(get->contentions));
    WH_SET(object, "depth", wh_json_number_if(has_depth, queue->queue.depth));
    WH_SET(object, "max_depth", wh_json_number_if(has_depth, queue->queue.max_depth));
    WH_SET(object, "mean_depth", has_depth ? json_real(queue->queue.mean_depth) : json_null());
    WH_SET(object, "stay_ns", wh_json_number_if(has_depth, queue->queue.stay_ns));
    bool knows_stay = queue->queue.mean_stay_ns || !queue->queue.depth;
    WH_SET(object, "mean_stay_ns",
           wh_json_number_if(counted && knows_stay, queue->queue.mean_stay_ns));
    WH_SET(object, "full_ns", wh_json_number_if(has_depth, queue->queue.full_ns));
    WH_SET(object, "get_waits", histogram_json(queue, WH_MEASURE_WAIT));
    WH_SET(object, "put_waits", histogram_json(queue, WH_MEASURE_PUT_WAIT));
    WH_SET(object, "stays", histogram_json(queue, WH_MEASURE_STAY));
    WH_SET(object, "scatter", scatter_json(queue, "put_wait_ns"));
}

static void describe_other(json_t *object, const struct wh_resource *resource)
{
    WH_SET(object, "contentions", wh_json_number(resource->contentions));
    WH_SET(object, "wait_ns", wh_json_number(resource->wait_ns));
    WH_SET(object, "waits", histogram_json(resource, WH_MEASURE_WAIT));
}

static json_t *wait_sites_json(const struct wh_resource *resource)
{
    json_t *sites = json_array();
    for (guint i = 0; i < MIN(resource->waits->len, MOST_WAIT_SITES); i++) {
        const struct wh_tally *tally = resource->waits->pdata[i];
        json_t *row = actor_row(tally->actor);
        WH_SET(row, "op", json_string(wh_op_name(tally->op)));
        WH_SET(row, "count", wh_json_number(tally->count));
        WH_SET(row, "wait_ns", wh_json_number(tally->time_ns));
        WH_SET(row, "stack", wh_json_table_stack(tally->stack));
        json_array_append_new(sites, row);
    }
    return sites;
}

static json_t *hand_off_json(const struct wh_tally *hand_off)
{
    json_t *row = actor_row(hand_off->waiter);
    WH_SET(row, "op", json_string(wh_op_name(hand_off->op)));
    WH_SET(row, "count", wh_json_number(hand_off->count));
    WH_SET(row, "wait_ns", wh_json_number(hand_off->time_ns));
    WH_SET(row, "stack", wh_json_table_stack(hand_off->waiter_stack));
    WH_SET(row, "waker", wh_json_actor_name(hand_off->actor));
    WH_SET(row, "waker_task", wh_json_task_name(hand_off->actor));
    WH_SET(row, "waker_tid", wh_json_number(hand_off->actor->thread->tid));
    WH_SET(row, "waker_stack", wh_json_table_stack(hand_off->stack));
    return row;
}

static void set_hand_offs(json_t *object, const struct wh_resource *resource)
{
    json_t *rows = json_array();
    uint64_t more_ns = 0, no_waker_ns = 0;
    WH_EACH (const struct wh_tally, hand_off, resource->hand_offs) {
        if (!hand_off->actor)
            no_waker_ns += hand_off->time_ns;
        else if (json_array_size(rows) == MOST_WAIT_SITES)
            more_ns += hand_off->time_ns;
        else
            json_array_append_new(rows, hand_off_json(hand_off));
    }
    WH_SET(object, "hand_offs", rows);
    WH_SET(object, "more_hand_offs_ns", wh_json_number(more_ns));
    WH_SET(object, "no_waker_ns", wh_json_number(no_waker_ns));
}

json_t *wh_json_resource(const struct wh_resource *resource)
{
    json_t *object = wh_json_row_of(resource->process);
    WH_SET(object, "kind", json_string(wh_kind_name(resource->kind)));
    WH_SET(object, "name", wh_json_text(resource->label));
    WH_SET(object, "type", wh_json_known_text(resource->type));
    WH_SET(object, "instances", wh_json_number(resource->instances));
    WH_SET(object, "waits_only", json_boolean(resource->waits_only));
    if (resource->category == WH_CATEGORY_LOCK)
        describe_lock(object, resource);
    else if (resource->category == WH_CATEGORY_QUEUE)
        describe_queue(object, resource);
    else
        describe_other(object, resource);
    WH_SET(object, "site", wh_json_frame(resource->site_frame));
    WH_SET(object, "site_stack", wh_json_table_stack(resource->site));
    WH_SET(object, "site_is_first_use", json_boolean(resource->adopted));
    WH_SET(object, "wait_sites", wait_sites_json(resource));
    set_hand_offs(object, resource);
    return object;
}

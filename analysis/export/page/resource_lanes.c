/* The lanes of a process's GIL, locks and queues. */
#include "analysis/export/page/page.h"

#include "analysis/picture/depths.h"

enum {
    LOCK_LANES = 6,
    QUEUE_LANES = 4,
    MOST_DEPTH_STEPS = 20000,
    MOST_GIL_MIXES = 4000,
};

static json_t *queue_json(struct wh_page *page, const struct wh_resource *queue, guint most_steps)
{
    g_autoptr(GArray) steps = wh_depth_steps(queue, queue->queue.depths->len / most_steps + 1);
    struct wh_page_periods rows = {.list = json_array()};
    uint64_t most = 0; /* instances that are deep together exceed the queue's own `max_depth` */
    WH_EACH_IN (const struct wh_depth_step, step, steps) {
        WH_EXTEND(wh_page_add_period(&rows, step->start_ns, step->end_ns, false), step->depth,
                  step->max_depth, MIN(step->full_ns, step->end_ns - step->start_ns));
        most = MAX(most, step->max_depth);
    }
    return json_pack("{sI so so sb sf so}", "resource", wh_page_resource(page, queue), "max_depth",
                     wh_json_number(most), "capacity", wh_json_number(queue->capacity),
                     "has_workers", wh_has(queue, WH_HAS_WORKERS), "full_share",
                     queue->queue.full_share, "steps", rows.list);
}

static bool has_finding(const struct wh_report *report, const struct wh_resource *resource)
{
    WH_EACH (const struct wh_finding, finding, report->findings)
        if (wh_is_within(resource, finding->resource))
            return true;
    return false;
}

/* Those of findings, and then the rest. */
static GPtrArray *in_order_of_interest(const struct wh_report *report,
                                       const struct wh_process *process)
{
    GPtrArray *resources = g_ptr_array_new();
    int found = 0;
    WH_EACH (struct wh_resource, resource, process->resources)
        g_ptr_array_insert(resources, has_finding(report, resource) ? found++ : -1, resource);
    return resources;
}

void wh_page_add_resource_lanes(struct wh_page *page, const struct wh_timeline *timeline,
                                json_t *row)
{
    const struct wh_process *process = timeline->process;
    guint processes = page->timelines->len;
    json_t *gils = json_array(), *locks = json_array(), *queues = json_array();
    g_autoptr(GPtrArray) resources = in_order_of_interest(page->report, process);
    WH_EACH (const struct wh_resource, resource, resources) {
        if ((wh_is_gil(resource) && process->gils) ||
            (wh_has(resource, WH_IS_PAUSE) && resource->wait_ns))
            json_array_append_new(gils, json_integer(wh_page_resource(page, resource)));
        else if (resource->category == WH_CATEGORY_LOCK && wh_whole_of(resource)->wait_ns &&
                 resource->usages->len && wh_sees_holds(resource) &&
                 json_array_size(locks) < LOCK_LANES)
            json_array_append_new(locks, json_integer(wh_page_resource(page, resource)));
        if (resource->queue.max_depth && json_array_size(queues) < QUEUE_LANES)
            json_array_append_new(
                queues, queue_json(page, resource, MOST_DEPTH_STEPS / QUEUE_LANES / processes + 1));
    }
    WH_SET(row, "gil_lanes", gils);
    WH_SET(row, "lock_lanes", locks);
    WH_SET(row, "queue_lanes", queues);
    g_autoptr(GArray) mixes = wh_gil_mixes(timeline, MOST_GIL_MIXES / processes + 1);
    WH_SET(row, "gil_mixes", process->gils == 1 ? wh_page_mixes(page, mixes) : json_array());
}

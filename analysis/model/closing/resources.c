/* The figures that follow from a resource's totals. */
#include "analysis/model/closing/closing.h"

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_depth *)a)->at_ns, ((const struct wh_depth *)b)->at_ns);
}

static void sum_depths(GArray *changes)
{
    g_array_sort(changes, earliest_first);
    uint64_t depth = 0;
    WH_EACH_IN (struct wh_depth, point, changes) {
        point->depth = depth += point->depth;
        point->max_depth = MAX(point->max_depth, depth);
    }
}

static void sum_up(struct wh_resource *resource, uint64_t recorded_ns)
{
    for (int op = 0; op < WH_OPS; op++) {
        if (resource->category == WH_CATEGORY_LOCK && op != WH_OP_ACQUIRE)
            continue;
        resource->contentions += resource->total[op].contentions;
        resource->wait_ns += resource->total[op].wait_ns;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(resource->histograms); i++)
        wh_histogram_finish(&resource->histograms[i]);
    struct wh_queue_totals *queue = &resource->queue;
    uint64_t items =
        MAX(resource->total[WH_OP_PUT].acquisitions, resource->total[WH_OP_GET].acquisitions);
    queue->mean_stay_ns = items && !resource->process->from_outside ? queue->stay_ns / items : 0;
    queue->mean_depth = wh_share(queue->stay_ns, recorded_ns);
    queue->full_share = wh_share(MIN(queue->full_ns, recorded_ns), recorded_ns);
    if (queue->depths)
        sum_depths(queue->depths);
}

static uint32_t count_gils(const struct wh_process *process)
{
    uint32_t used = 0;
    uint64_t wait_ns = 0;
    WH_EACH (struct wh_resource, resource, process->resources) {
        if (wh_is_gil(resource) && resource->usages->len) {
            used++;
            wait_ns += resource->wait_ns;
        }
    }
    /* A free-threaded build turns its GIL on for a moment whenever it loads an extension. */
    if (process->free_threaded && process->time_ns[WH_GIL_HELD] <= process->cpu_ns / 2 &&
        wait_ns <= (process->end_ns - process->start_ns) / 50)
        return 0;
    return MAX(used, 1);
}

void wh_close_resources(struct wh_process *process)
{
    WH_EACH (struct wh_resource, resource, process->resources)
        sum_up(resource, process->end_ns - process->start_ns);
    process->gils = count_gils(process);
    g_ptr_array_sort(process->resources, wh_resource_compare);
}

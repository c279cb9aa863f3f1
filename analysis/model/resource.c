/* A resource, and the figures that follow from its totals once it is folded. */
#include "analysis/model/ledger.h"

void wh_resource_init(struct wh_resource *resource, struct wh_process *process)
{
    *resource = (struct wh_resource){
        .process = process,
        .usages = g_ptr_array_new_with_free_func(g_free),
        .waits = g_ptr_array_new_with_free_func(g_free),
        .blames = g_ptr_array_new_with_free_func(g_free),
        .blame_samples = g_ptr_array_new_with_free_func(g_free),
        .worst_waits = g_array_new(FALSE, FALSE, sizeof(struct wh_span)),
        .worst_holds = g_array_new(FALSE, FALSE, sizeof(struct wh_span)),
    };
    for (int op = 0; op < WH_OPS; op++)
        resource->total[op].op = op;
    if (process->recording->options.keep_timeline)
        resource->queue.depths = g_array_new(FALSE, FALSE, sizeof(struct wh_depth));
}

void wh_resource_free(void *pointer)
{
    struct wh_resource *resource = pointer;
    g_ptr_array_unref(resource->usages);
    g_ptr_array_unref(resource->waits);
    g_ptr_array_unref(resource->blames);
    g_ptr_array_unref(resource->blame_samples);
    g_array_unref(resource->worst_waits);
    g_array_unref(resource->worst_holds);
    g_clear_pointer(&resource->queue.depths, g_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(resource->histograms); i++)
        wh_histogram_clear(&resource->histograms[i]);
    g_free(resource);
}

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
    queue->mean_stay_ns = items ? queue->stay_ns / items : 0;
    queue->mean_depth = wh_share(queue->stay_ns, recorded_ns);
    queue->full_share = wh_share(MIN(queue->full_ns, recorded_ns), recorded_ns);
    if (queue->depths)
        sum_depths(queue->depths);
}

int wh_resource_compare(const void *a, const void *b)
{
    const struct wh_resource *first = *(struct wh_resource *const *)a;
    const struct wh_resource *second = *(struct wh_resource *const *)b;
    return WH_COMPARE(second->wait_ns, first->wait_ns)
               ?: WH_COMPARE(second->total[WH_OP_ACQUIRE].held_ns, first->total[WH_OP_ACQUIRE].held_ns)
               ?: WH_COMPARE(first->id, second->id);
}

int wh_queue_compare(const void *a, const void *b)
{
    const struct wh_resource *first = *(struct wh_resource *const *)a;
    const struct wh_resource *second = *(struct wh_resource *const *)b;
    uint64_t first_ns = first->total[WH_OP_PUT].wait_ns + first->queue.stay_ns;
    uint64_t second_ns = second->total[WH_OP_PUT].wait_ns + second->queue.stay_ns;
    return WH_COMPARE(second_ns, first_ns);
}

static uint32_t count_gils(const struct wh_process *process)
{
    uint32_t used = 0;
    uint64_t wait_ns = 0;
    WH_EACH (struct wh_resource, resource, process->resources) {
        if (resource->kind == WH_KIND_GIL && resource->usages->len) {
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

void wh_resources_close(struct wh_ledger *ledger)
{
    struct wh_process *process = &ledger->process;
    WH_EACH (struct wh_resource, resource, process->resources)
        sum_up(resource, process->end_ns - process->start_ns);
    process->gils = count_gils(process);
    g_ptr_array_sort(process->resources, wh_resource_compare);
    g_hash_table_remove_all(ledger->families);
}

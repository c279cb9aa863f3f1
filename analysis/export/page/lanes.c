/* The lanes of a process's timeline. */
#include "analysis/export/page/page.h"

enum {
    LOCK_LANES = 6,
    QUEUE_LANES = 4,
    MOST_DEPTH_STEPS = 20000,
    MOST_GIL_MIXES = 4000,
};

/* The first three fields. Differences from the row before are shorter than moments. */
#define WHEN(bar, previous_ns)                                                         \
    (json_int_t)((bar)->example.start_ns - (previous_ns)), (bar)->example.duration_ns, \
        (bar)->unfinished

static json_t *wait_json(struct wh_page *page, const struct wh_timeline *timeline,
                         const struct wh_bar *bar, uint64_t previous_ns)
{
    const struct wh_example *example = &bar->example;
    struct wh_causes causes = wh_causes_of(timeline, bar);
    return WH_ROW(WHEN(bar, previous_ns), wh_page_resource(page, example->resource),
                  wh_page_stack(page, example->stack), example->state, example->op,
                  example->gave_up, bar->first_hold, bar->end_hold - bar->first_hold, causes.count,
                  causes.chief, wh_page_actor(page, example->waker),
                  wh_page_stack(page, example->waker_stack),
                  example->waker ? wh_woken_at(example) - example->start_ns : 0);
}

static json_t *bar_json(struct wh_page *page, const struct wh_timeline *timeline,
                        const struct wh_bar *bar, uint64_t previous_ns)
{
    const struct wh_example *example = &bar->example;
    switch (example->type) {
    case WH_EXAMPLE_WAIT:
        return wait_json(page, timeline, bar, previous_ns);
    case WH_EXAMPLE_HOLD:
        return WH_ROW(WHEN(bar, previous_ns), wh_page_resource(page, example->resource),
                      wh_page_stack(page, example->stack), wh_page_actor(page, example->actor),
                      wh_page_stack(page, example->running_stack), example->caused_ns);
    case WH_EXAMPLE_GC:
        return WH_ROW(WHEN(bar, previous_ns), wh_page_stack(page, example->stack),
                      example->generation);
    default:
        return WH_ROW(WHEN(bar, previous_ns), example->state,
                      wh_page_sampled_stack(page, example->stack));
    }
}

static json_t *bars_json(struct wh_page *page, const struct wh_timeline *timeline,
                         const GArray *bars)
{
    json_t *rows = json_array();
    uint64_t previous_ns = 0;
    WH_EACH_IN (const struct wh_bar, bar, bars) {
        json_array_append_new(rows, bar_json(page, timeline, bar, previous_ns));
        previous_ns = bar->example.start_ns;
    }
    return rows;
}

static json_t *mixes_json(struct wh_page *page, const GArray *mixes)
{
    json_t *rows = json_array();
    uint64_t previous_ns = 0;
    WH_EACH_IN (const struct wh_mix, mix, mixes) {
        json_array_append_new(rows, WH_ROW(mix->start_ns - previous_ns, mix->end_ns - mix->start_ns,
                                           0, wh_page_sampled_stack(page, mix->stack),
                                           wh_mix_state(mix), WH_EACH_STATE_OF(mix->time_ns)));
        previous_ns = mix->start_ns;
    }
    return rows;
}

static json_t *timed_json(struct wh_page *page, const GArray *calls)
{
    json_t *rows = json_array();
    uint64_t previous_ns = 0;
    WH_EACH_IN (const struct wh_timed, timed, calls) {
        json_array_append_new(rows, WH_ROW(timed->start_ns - previous_ns, timed->duration_ns, 0,
                                           wh_page_text(page, timed->timer->name), timed->wait_ns));
        previous_ns = timed->start_ns;
    }
    return rows;
}

static json_t *lane_json(struct wh_page *page, const struct wh_timeline *timeline,
                         const struct wh_lane *lane)
{
    json_t *row = lane->actor->role ? json_pack("{so}", "name", wh_json_text(lane->actor->name))
                                    : wh_json_thread(lane->actor->thread);
    WH_SET(row, "is_task", json_boolean(lane->actor->role));
    WH_SET(row, "thread", json_integer(wh_page_actor(page, lane->actor)));
    WH_SET(row, "life_ns", wh_json_number(lane->actor->end_ns - lane->actor->start_ns));
    WH_SET(row, "stretches", bars_json(page, timeline, lane->stretches));
    WH_SET(row, "waits", bars_json(page, timeline, lane->waits));
    WH_SET(row, "gcs", bars_json(page, timeline, lane->gcs));
    WH_SET(row, "spans", timed_json(page, lane->timed));
    WH_SET(row, "mixes", mixes_json(page, lane->mixes));
    return row;
}

static json_t *queue_json(struct wh_page *page, const struct wh_resource *queue, guint most_steps)
{
    g_autoptr(GArray) steps = wh_depth_steps(queue, queue->queue.depths->len / most_steps + 1);
    json_t *rows = json_array();
    uint64_t previous_ns = 0;
    WH_EACH_IN (const struct wh_depth_step, step, steps) {
        json_array_append_new(rows,
                              WH_ROW(step->start_ns - previous_ns, step->end_ns - step->start_ns, 0,
                                     step->depth, step->max_depth));
        previous_ns = step->start_ns;
    }
    return json_pack("{sI sI so}", "resource", wh_page_resource(page, queue), "max_depth",
                     (json_int_t)queue->queue.max_depth, "steps", rows);
}

void wh_page_add_lanes(struct wh_page *page, const struct wh_timeline *timeline, json_t *row)
{
    json_t *lanes = json_array();
    WH_EACH (struct wh_lane, lane, timeline->lanes)
        json_array_append_new(lanes, lane_json(page, timeline, lane));
    WH_SET(row, "lanes", lanes);
    WH_SET(row, "holds", bars_json(page, timeline, timeline->holds));

    const struct wh_process *process = timeline->process;
    guint processes = page->report->recording->processes->len;
    json_t *gils = json_array(), *locks = json_array(), *queues = json_array();
    WH_EACH (struct wh_resource, resource, process->resources) {
        if ((wh_is_gil(resource) && process->gils) ||
            (wh_has(resource, WH_IS_PAUSE) && resource->wait_ns))
            json_array_append_new(gils, json_integer(wh_page_resource(page, resource)));
        else if (resource->category == WH_CATEGORY_LOCK && resource->wait_ns &&
                 !resource->waits_only && json_array_size(locks) < LOCK_LANES)
            json_array_append_new(locks, json_integer(wh_page_resource(page, resource)));
        else if (resource->queue.max_depth && json_array_size(queues) < QUEUE_LANES)
            json_array_append_new(
                queues, queue_json(page, resource, MOST_DEPTH_STEPS / QUEUE_LANES / processes + 1));
    }
    WH_SET(row, "gil_lanes", gils);
    WH_SET(row, "lock_lanes", locks);
    WH_SET(row, "queue_lanes", queues);
    g_autoptr(GArray) mixes = wh_gil_mixes(timeline, MOST_GIL_MIXES / processes + 1);
    WH_SET(row, "gil_mixes", process->gils == 1 ? mixes_json(page, mixes) : json_array());
}

/* Each process's figures, lanes and matrix. */
#include "analysis/export/page/page.h"

#include "analysis/model/verdict.h"
#include "analysis/model/words.h"
#include "analysis/picture/matrix.h"

enum {
    LOCK_LANES = 6,
    QUEUE_LANES = 4,
    MOST_DEPTH_STEPS = 20000,
    MOST_GIL_MIXES = 4000,
};

/* The first three fields. Differences from the row before are shorter than moments. */
#define WHEN(bar, previous_ns) \
    (json_int_t)((bar)->span.start_ns - (previous_ns)), (bar)->span.duration_ns, (bar)->unfinished

static json_t *bar_json(struct wh_page *page, const struct wh_bar *bar, uint64_t previous_ns)
{
    const struct wh_span *span = &bar->span;
    json_int_t resource = wh_page_resource(page, span->resource);
    json_int_t stack = wh_page_stack(page, span->stack);
    switch (span->type) {
    case WH_SPAN_WAIT:
        return WH_ROW(WHEN(bar, previous_ns), resource, stack, span->state, span->op, span->gave_up,
                      bar->first_hold, bar->end_hold - bar->first_hold);
    case WH_SPAN_HOLD:
        return WH_ROW(WHEN(bar, previous_ns), resource, stack, wh_page_thread(page, span->thread),
                      wh_page_stack(page, span->running_stack), span->caused_ns);
    case WH_SPAN_GC:
        return WH_ROW(WHEN(bar, previous_ns), stack, span->generation);
    default:
        return WH_ROW(WHEN(bar, previous_ns), span->state);
    }
}

static json_t *bars_json(struct wh_page *page, const GArray *bars)
{
    json_t *rows = json_array();
    uint64_t previous_ns = 0;
    WH_EACH_IN (const struct wh_bar, bar, bars) {
        json_array_append_new(rows, bar_json(page, bar, previous_ns));
        previous_ns = bar->span.start_ns;
    }
    return rows;
}

static json_t *mixes_json(const GArray *mixes)
{
    json_t *rows = json_array();
    uint64_t previous_ns = 0;
    WH_EACH_IN (const struct wh_mix, mix, mixes) {
        json_array_append_new(rows, WH_ROW(mix->start_ns - previous_ns, mix->end_ns - mix->start_ns,
                                           0, WH_EACH_STATE_OF(mix->time_ns)));
        previous_ns = mix->start_ns;
    }
    return rows;
}

static json_t *lane_json(struct wh_page *page, const struct wh_lane *lane)
{
    json_t *row = wh_json_thread(lane->thread);
    WH_SET(row, "thread", json_integer(wh_page_thread(page, lane->thread)));
    WH_SET(row, "stretches", bars_json(page, lane->stretches));
    WH_SET(row, "waits", bars_json(page, lane->waits));
    WH_SET(row, "gcs", bars_json(page, lane->gcs));
    WH_SET(row, "mixes", mixes_json(lane->mixes));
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

static void add_resource_lanes(struct wh_page *page, const struct wh_timeline *timeline,
                               json_t *row)
{
    const struct wh_process *process = timeline->process;
    guint processes = page->report->recording->processes->len;
    json_t *gils = json_array(), *locks = json_array(), *queues = json_array();
    WH_EACH (struct wh_resource, resource, process->resources) {
        if (resource->kind == WH_KIND_GIL || (resource->kind == WH_KIND_WORLD && resource->wait_ns))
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
    WH_SET(row, "gil_mixes", process->gils == 1 ? mixes_json(mixes) : json_array());
}

static json_t *matrix_json(struct wh_page *page, const struct wh_process *process)
{
    struct wh_matrix matrix;
    wh_matrix_of(process, &matrix);
    json_t *names = json_array(), *cells = json_array();
    for (guint holder = 0; holder < matrix.size; holder++) {
        json_array_append_new(names, wh_json_text(matrix.names[holder]));
        for (guint waiter = 0; waiter < matrix.size; waiter++) {
            const struct wh_matrix_cell *cell = &matrix.cells[holder][waiter];
            json_array_append_new(cells,
                                  WH_ROW(cell->time_ns, wh_page_resource(page, cell->chiefly)));
        }
    }
    return json_pack("{so so}", "names", names, "cells", cells);
}

static json_t *process_json(struct wh_page *page, const struct wh_timeline *timeline)
{
    static const char *const verdicts[] = {
        [WH_GIL_DISABLED] = "disabled",
        [WH_GIL_UNCONTENDED] = "uncontended",
        [WH_GIL_LIGHTLY_CONTENDED] = "lightly contended",
        [WH_GIL_CONTENDED] = "contended",
        [WH_GIL_SATURATED] = "saturated",
    };
    struct wh_verdict verdict = wh_verdict_of(timeline->process);
    json_t *row = wh_json_process(timeline->process);
    WH_SET(row, "gil", json_string(verdicts[verdict.gil]));
    WH_SET(row, "gil_held_share", json_real(verdict.held_share));
    WH_SET(row, "lacked_cores", json_boolean(verdict.lacked_cores));
    json_t *lanes = json_array();
    WH_EACH (struct wh_lane, lane, timeline->lanes)
        json_array_append_new(lanes, lane_json(page, lane));
    WH_SET(row, "lanes", lanes);
    WH_SET(row, "holds", bars_json(page, timeline->holds));
    add_resource_lanes(page, timeline, row);
    WH_SET(row, "matrix", matrix_json(page, timeline->process));
    return row;
}

static void say_what_was_merged(struct wh_page *page, const uint64_t left_out[WH_SPAN_TYPES],
                                uint64_t threads)
{
    static const char *const fates[WH_SPAN_TYPES][2] = {
        [WH_SPAN_STRETCH] = {"stretches", "are merged into the mixes"},
        [WH_SPAN_WAIT] = {"waits", "are in the totals, but cannot be chosen"},
        [WH_SPAN_HOLD] = {"holds", "are not drawn"},
        [WH_SPAN_GC] = {"collections", "are not drawn"},
    };
    for (int type = 0; type < WH_SPAN_TYPES; type++) {
        if (left_out[type])
            wh_page_say_merged(page, "%s %s of %s or less %s.", wh_count(left_out[type]).text,
                               fates[type][0], wh_duration(page->detail.least_ns[type]).text,
                               fates[type][1]);
    }
    if (page->detail.stride > 1)
        wh_page_say_merged(page, "Each mix merges %u readings of a thread's totals.",
                           page->detail.stride);
    guint shown = g_hash_table_size(page->detail.threads);
    if (shown < threads)
        wh_page_say_merged(page, "Of %s threads, the %s most active have a lane and a row.",
                           wh_count(threads).text, wh_count(shown).text);
}

json_t *wh_page_processes(struct wh_page *page)
{
    json_t *rows = json_array();
    uint64_t left_out[WH_SPAN_TYPES] = {0};
    uint64_t threads = 0;
    WH_EACH (struct wh_process, process, page->report->recording->processes) {
        g_autoptr(wh_timeline) timeline = wh_timeline_new(process, &page->detail);
        if (timeline->lanes->len)
            json_array_append_new(rows, process_json(page, timeline));
        threads += process->threads->len;
        for (int type = 0; type < WH_SPAN_TYPES; type++)
            left_out[type] += timeline->left_out[type];
    }
    say_what_was_merged(page, left_out, threads);
    return rows;
}

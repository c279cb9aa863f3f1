#include "analysis/export/page/data.h"

#include "analysis/export/page/page.h"
#include "analysis/model/overhead.h"
#include "analysis/model/words.h"
#include "analysis/picture/budget.h"

json_t *wh_page_data(const struct wh_report *report)
{
    const struct wh_recording *recording = report->recording;
    struct wh_page page = {.report = report, .focuses = WH_ARRAY_OF(struct wh_focus)};
    g_array_set_clear_func(page.focuses, wh_focus_clear);
    wh_page_open_indexes(&page);

    json_t *notices = json_array(), *ops = json_array();
    WH_EACH_IN (struct wh_notice, notice, recording->notices)
        json_array_append_new(notices, wh_json_text(notice->message));
    for (int op = 0; op < WH_OPS; op++)
        json_array_append_new(ops, json_string(wh_op_name(op)));

    json_t *data = json_pack("{ss sb so so}", "version", WHOHELD_VERSION, "partial",
                             recording->partial, "notices", notices, "ops", ops);
    WH_SET(data, "estimated", json_boolean(recording->estimated));
    WH_SET(data, "epoch_ms", json_integer(recording->epoch_ns / 1000000));
    WH_SET(data, "duration_ns", wh_json_number(recording->duration_ns));
    g_autofree char *window = wh_recording_describe_window(recording);
    WH_SET(data, "window", window ? json_string(window) : json_null());
    WH_SET(data, "overhead_ns", wh_json_number(wh_overhead_of(recording).time_ns));
    WH_SET(data, "thread_count", wh_json_number(recording->threads));
    /* Findings come first, so that their stacks are never among those left out. */
    WH_SET(data, "findings", wh_page_findings(&page));
    WH_SET(data, "unexplained", wh_page_unexplained(&page));
    WH_SET(data, "requests", wh_page_requests(&page));
    WH_SET(data, "critical_path", wh_page_critical_path(&page));

    page.detail = wh_detail_for_page(recording, page.focuses);
    page.timelines = g_ptr_array_new_with_free_func((GDestroyNotify)wh_timeline_free);
    WH_EACH (const struct wh_process, process, recording->processes)
        g_ptr_array_add(page.timelines, wh_timeline_new(process, &page.detail));
    WH_SET(data, "focuses", wh_page_focuses(&page));
    WH_SET(data, "processes", wh_page_processes(&page));
    WH_SET(data, "matrices", wh_page_matrices(&page));
    WH_SET(data, "tasks", wh_page_task_table(&page));
    WH_SET(data, "locks", wh_page_resource_table(&page, WH_CATEGORY_LOCK));
    WH_SET(data, "queues", wh_page_resource_table(&page, WH_CATEGORY_QUEUE));
    WH_SET(data, "loops", wh_page_loop_table(&page));
    WH_SET(data, "flames", wh_page_flames(&page));
    wh_page_close_indexes(&page, data);
    g_ptr_array_unref(page.timelines);
    g_array_unref(page.focuses);
    wh_detail_clear(&page.detail);
    return data;
}

/* The rows of the tables are those of `report --json`, with histograms. */
#include "analysis/export/page/page.h"

#include "analysis/model/words.h"
#include "probes/buckets.h"

enum {
    MOST_ROWS = 200,
    BUCKETS_A_BAR = 8, /* one doubling */
};

static json_t *bars_json(const struct wh_histogram *histogram)
{
    uint64_t counts[WH_BUCKETS / BUCKETS_A_BAR] = {0};
    if (histogram->buckets) {
        WH_EACH_IN (struct wh_bucket, bin, histogram->buckets)
            counts[bin->bucket / BUCKETS_A_BAR] += bin->count;
    }
    json_t *bars = json_array();
    for (uint32_t bar = 0; bar < G_N_ELEMENTS(counts); bar++) {
        if (counts[bar])
            json_array_append_new(bars,
                                  WH_ROW(wh_bucket_floor(bar * BUCKETS_A_BAR),
                                         wh_bucket_floor((bar + 1) * BUCKETS_A_BAR), counts[bar]));
    }
    return bars;
}

/* Where processes share the lock, the others count too. */
static json_t *chief_waiter_json(struct wh_page *page, const struct wh_resource *lock)
{
    const struct wh_usage *chief = NULL;
    WH_EACH (const struct wh_usage, usage, wh_whole_of(lock)->usages)
        if (usage->op == WH_OP_ACQUIRE && usage->wait_ns > (chief ? chief->wait_ns : 0))
            chief = usage;
    if (!chief)
        return json_null();
    return json_pack("{sI so}", "actor", wh_page_actor(page, chief->actor), "time_ns",
                     wh_json_number(chief->wait_ns));
}

json_t *wh_page_resource_table(struct wh_page *page, enum wh_category category)
{
    json_t *rows = json_array();
    uint64_t count = 0;
    WH_EACH (struct wh_resource, resource, page->report->recording->resources) {
        if (resource->category != category || ++count > MOST_ROWS)
            continue;
        json_t *row = wh_json_resource(resource);
        json_object_del(row, "site_stack");
        json_object_del(row, "wait_sites");
        json_object_del(row, "hand_offs");
        WH_SET(row, "has_workers", json_boolean(wh_has(resource, WH_HAS_WORKERS)));
        WH_SET(row, "chief_waiter", chief_waiter_json(page, resource));
        WH_SET(row, "wait_bars", bars_json(&resource->histograms[WH_MEASURE_WAIT]));
        WH_SET(row, "put_wait_bars", bars_json(&resource->histograms[WH_MEASURE_PUT_WAIT]));
        json_array_append_new(rows, row);
    }
    if (count > MOST_ROWS)
        wh_page_say_merged(page, "Of %s %s, the table has the %d with the longest waits.",
                           wh_count(count).text, category == WH_CATEGORY_LOCK ? "locks" : "queues",
                           MOST_ROWS);
    return rows;
}

json_t *wh_page_loop_table(struct wh_page *page)
{
    json_t *rows = json_array();
    uint64_t count = 0;
    WH_EACH (const struct wh_process, process, page->report->recording->processes) {
        WH_EACH (const struct wh_loop, loop, process->loops) {
            if (++count > MOST_ROWS)
                continue;
            json_t *row = wh_json_loop(loop);
            json_object_del(row, "stack");
            WH_SET(row, "bars", bars_json(&loop->deafness));
            json_array_append_new(rows, row);
        }
    }
    if (count > MOST_ROWS)
        wh_page_say_merged(page, "Of %s event loops, the table has the first %d.",
                           wh_count(count).text, MOST_ROWS);
    return rows;
}

json_t *wh_page_task_table(struct wh_page *page)
{
    json_t *rows = json_array();
    uint64_t count = 0;
    WH_EACH (const struct wh_process, process, page->report->recording->processes)
        WH_EACH (const struct wh_role, role, process->roles)
            if (role->most_alive && ++count <= MOST_ROWS)
                json_array_append_new(rows, wh_json_role(role));
    if (count > MOST_ROWS)
        wh_page_say_merged(page, "Of %s names of tasks, the table has the first %d.",
                           wh_count(count).text, MOST_ROWS);
    return rows;
}

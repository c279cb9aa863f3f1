#include "cli/recording/block_reports.h"

#include "analysis/export/export.h"
#include "analysis/findings/finding.h"
#include "analysis/output/json.h"
#include "analysis/output/text.h"

#include <stdlib.h>

enum form {
    AS_JSON,
    AS_TEXT,
    AS_PAGE,
};

json_t *wh_json_failure(const GError *error)
{
    return json_pack("{so}", "error",
                     wh_json_text(error ? error->message
                                        : "the whoheld command did not understand its Python "
                                          "module. Install both from one release."));
}

static json_t *written(const struct wh_report *report, enum form form)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (form == AS_JSON)
        wh_write_json(report, stream, NULL);
    else if (form == AS_TEXT)
        wh_write_text(report, &(struct wh_text_options){0}, stream, NULL);
    else
        wh_html_format.write(&(struct wh_export){.report = report}, stream, NULL);
    fclose(stream);
    json_t *value = wh_json_text(text);
    free(text);
    return value;
}

static json_t *outline_of(const struct wh_report *report)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {.out = out};
    wh_text_notices(&text, report->recording);
    wh_text_findings(&text, report);
    return wh_json_text(out->str);
}

static json_t *texts_of_findings(const struct wh_report *report)
{
    json_t *texts = json_array();
    WH_EACH (const struct wh_finding, finding, report->findings) {
        g_autoptr(GString) out = g_string_new(NULL);
        wh_text_finding(&(struct wh_text){.out = out}, finding, 0);
        json_array_append_new(texts, wh_json_text(out->str));
    }
    return texts;
}

static json_t *wait_json(const struct wh_open *wait)
{
    json_t *row = wh_json_row_of(wait->actor->thread->process);
    WH_SET(row, "tid", wh_json_number(wait->actor->thread->tid));
    WH_SET(row, "thread", wh_json_actor_name(wait->actor));
    WH_SET(row, "task", wh_json_task_name(wait->actor));
    WH_SET(row, "resource", wh_json_resource_name(wait->resource));
    WH_SET(row, "op", json_string(wh_op_name(wait->op)));
    WH_SET(row, "duration_ns", wh_json_number(wait->duration_ns));
    WH_SET(row, "timed", json_boolean(wait->timed));
    WH_SET(row, "holder", wh_json_actor_name(wait->holder));
    WH_SET(row, "holder_tid",
           wait->holder ? wh_json_number(wait->holder->thread->tid) : json_null());
    WH_SET(row, "stack", wh_json_stack(wait->stack));
    return row;
}

static json_t *waits_at_end(const struct wh_recording *recording)
{
    json_t *rows = json_array();
    WH_EACH (const struct wh_process, process, recording->processes) {
        const struct wh_moment *last = process->moments->pdata[process->moments->len - 1];
        WH_EACH_IN (const struct wh_open, wait, last->waits)
            if (!wait->actor->thread->in_harness)
                json_array_append_new(rows, wait_json(wait));
    }
    return rows;
}

struct replies {
    json_t *list;
    bool with_page, only_with_findings;
};

static void add_reply(const struct wh_report *report, const GError *error, void *argument)
{
    const struct replies *replies = argument;
    json_t *reply =
        !report ? wh_json_failure(error)
        : replies->only_with_findings && !report->findings->len
            ? json_null()
            : json_pack("{so so so so so so}", "json", written(report, AS_JSON), "text",
                        written(report, AS_TEXT), "outline", outline_of(report), "findings",
                        texts_of_findings(report), "open_waits", waits_at_end(report->recording),
                        "page", replies->with_page ? written(report, AS_PAGE) : json_null());
    json_array_append_new(replies->list, reply);
}

/* The cells' texts stay the request's. */
static void read_harness(struct wh_harness *harness, json_t *threads, json_t *cells)
{
    for (size_t i = 0; i < json_array_size(threads); i++)
        g_hash_table_add(harness->threads,
                         GUINT_TO_POINTER(json_integer_value(json_array_get(threads, i))));
    const char *file;
    json_t *pair;
    json_object_foreach (cells, file, pair) {
        struct wh_cell cell;
        if (json_unpack(pair, "[ss]", &cell.name, &cell.text) == 0)
            g_hash_table_insert(harness->cells, (void *)file, g_memdup2(&cell, sizeof cell));
    }
}

static GArray *read_windows(json_t *blocks)
{
    GArray *windows = WH_ARRAY_OF(struct wh_window);
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        json_int_t from = 0, to = 0;
        bool given = json_unpack(json_array_get(blocks, i), "[II]", &from, &to) == 0;
        struct wh_window window = {given, (uint64_t)from, (uint64_t)to, .is_block = given};
        g_array_append_val(windows, window);
    }
    return windows;
}

json_t *wh_block_reports(json_t *request)
{
    json_t *folders, *blocks, *threads, *cells;
    int loop_tid, page, verbatim, only_with_findings;
    if (json_unpack(request, "{so so so si so sb sb sb}", "folders", &folders, "blocks", &blocks,
                    "threads", &threads, "loop_tid", &loop_tid, "cells", &cells, "page", &page,
                    "verbatim", &verbatim, "only_with_findings", &only_with_findings) != 0)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(folders); i++)
        g_ptr_array_add(paths, (void *)json_string_value(json_array_get(folders, i)));
    g_ptr_array_add(paths, NULL);

    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_file = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct wh_harness harness = {tids, (uint32_t)loop_tid, by_file};
    read_harness(&harness, threads, cells);
    struct wh_analysis_options options = {
        .stopped_early = true, .keep_timeline = page, .verbatim = verbatim, .harness = &harness};
    g_autoptr(GArray) windows = read_windows(blocks);
    struct replies replies = {json_array(), page, only_with_findings};
    wh_analyse_each((const char *const *)paths->pdata, &options, windows, add_reply, &replies);
    return json_pack("{so}", "reports", replies.list);
}

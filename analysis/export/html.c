/* One HTML file: page/index.html, with the styles, the script and the data in it. */
#include "analysis/export/export.h"

#include "analysis/export/page/page.h"
#include "analysis/model/overhead.h"
#include "analysis/model/words.h"
#include "analysis/picture/budget.h"
#include "analysis/progress.h"

static json_t *page_data(const struct wh_report *report)
{
    const struct wh_recording *recording = report->recording;
    struct wh_page page = {.report = report, .detail = wh_detail_for_page(report)};
    wh_page_open_indexes(&page);

    json_t *notices = json_array(), *ops = json_array();
    WH_EACH_IN (struct wh_notice, notice, recording->notices)
        json_array_append_new(notices, wh_json_text(notice->message));
    for (int op = 0; op < WH_OPS; op++)
        json_array_append_new(ops, json_string(wh_op_name(op)));
    uint64_t threads = 0;
    WH_EACH (struct wh_process, process, recording->processes)
        threads += process->threads->len;

    json_t *data = json_pack("{ss sb so so}", "version", WHOHELD_VERSION, "partial",
                             recording->partial, "notices", notices, "ops", ops);
    WH_SET(data, "epoch_ms", json_integer(recording->epoch_ns / 1000000));
    WH_SET(data, "duration_ns", wh_json_number(recording->duration_ns));
    g_autofree char *window = wh_recording_describe_window(recording);
    WH_SET(data, "window", window ? json_string(window) : json_null());
    WH_SET(data, "overhead_ns", wh_json_number(wh_overhead_of(recording).time_ns));
    WH_SET(data, "process_count", wh_json_number(recording->processes->len));
    WH_SET(data, "thread_count", wh_json_number(threads));
    /* Findings come first, so that their stacks are never among those left out. */
    WH_SET(data, "findings", wh_page_findings(&page));
    WH_SET(data, "unexplained", wh_page_unexplained(&page));
    WH_SET(data, "processes", wh_page_processes(&page));
    WH_SET(data, "tasks", wh_page_task_table(&page));
    WH_SET(data, "locks", wh_page_resource_table(&page, WH_CATEGORY_LOCK));
    WH_SET(data, "queues", wh_page_resource_table(&page, WH_CATEGORY_QUEUE));
    WH_SET(data, "loops", wh_page_loop_table(&page));
    WH_SET(data, "flames", wh_page_flames(&page));
    wh_page_close_indexes(&page, data);
    wh_detail_clear(&page.detail);
    return data;
}

/* With no "<" in it, nothing can end the data's element. In JSON one can only be in a string. */
static int write_escaped(const char *text, size_t size, void *stream)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", stream);
        else
            putc_unlocked(text[i], stream);
    }
    return 0;
}

/* The page's policy lets only this script run. */
static char *script_hash(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)wh_page_script, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static bool write_html(const struct wh_export *export, FILE *stream, G_GNUC_UNUSED GError **error)
{
    wh_progress_show("making the page", 0, 0);
    json_auto_t *data = page_data(export->report);
    g_autofree char *hash = script_hash();
    /* Every second piece is the name of what goes there. */
    g_auto(GStrv) pieces = g_strsplit(wh_page_html, "@@", 0);
    for (size_t i = 0; pieces[i]; i++) {
        if (i % 2 == 0)
            fputs(pieces[i], stream);
        else if (g_str_equal(pieces[i], "hash"))
            fputs(hash, stream);
        else if (g_str_equal(pieces[i], "style"))
            fputs(wh_page_style, stream);
        else if (g_str_equal(pieces[i], "script"))
            fputs(wh_page_script, stream);
        else
            json_dump_callback(data, write_escaped, stream, JSON_COMPACT | JSON_REAL_PRECISION(6));
    }
    return true;
}

const struct wh_format wh_html_format = {
    .name = "html",
    .summary = "The report as one page with a timeline, which works offline",
    .write = write_html,
    .needs_timeline = true,
};

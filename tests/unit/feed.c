#include "tests/unit/feed.h"

struct feed feed_new(const struct wh_analysis_options *options)
{
    struct feed feed = {.builder = wh_builder_new(options)};
    wh_builder_begin_trace(feed.builder, 0);
    return feed_other_process(&feed, 100);
}

struct feed feed_other_process(const struct feed *feed, uint32_t pid)
{
    return (struct feed){
        .builder = feed->builder,
        .envelope = {.origin = {.pid = pid, .process = pid * 7}, .emitted_ns = BOOT_NS},
    };
}

void feed_event(struct feed *feed, const struct wh_event *event)
{
    if (feed->lose)
        feed->lose--;
    else
        wh_builder_feed(feed->builder, &feed->envelope, event);
    feed->envelope.origin.seq++;
}

void feed_begin(struct feed *feed, uint64_t at_ms, bool full)
{
    feed->envelope.emitted_ns = BOOT_NS + at_ms * MS;
    FEED(feed, keyframe, .format = WH_FORMAT_VERSION, .time_ns = feed->envelope.emitted_ns,
         .full = full, .fresh = feed->fresh);
    feed->fresh = false;
}

void feed_end(struct feed *feed, enum wh_reason reason)
{
    FEED(feed, keyframe_end, .time_ns = feed->envelope.emitted_ns, .reason = reason);
}

void feed_start(struct feed *feed, const char *const *names)
{
    feed_begin(feed, 0, true);
    FEED(feed, process, .start_ns = BOOT_NS, .host = "host", .directory = "/", .python = "3.13.0",
         .cpus = 2, .sample_hz = 100, .switch_interval_ns = 5 * MS);
    FEED(feed, argument, .text = "python");
    for (uint32_t id = 1; names[id - 1]; id++) {
        FEED(feed, thread, .thread = id, .tid = 1000 + id, .name = names[id - 1]);
        TOTALS(feed, .thread = id);
    }
}

void feed_totals(struct feed *feed, struct wh_thread_totals_event totals)
{
    totals.start_ns = totals.start_ns ?: BOOT_NS;
    totals.end_ns = totals.end_ns ?: feed->envelope.emitted_ns;
    totals.blocked_ns = totals.end_ns - totals.start_ns - totals.gil_held_ns - totals.gil_wait_ns -
                        totals.lock_wait_ns - totals.queue_wait_ns - totals.sync_wait_ns -
                        totals.nogil_cpu_ns;
    feed_event(feed, &(struct wh_event){.type = WH_EVENT_thread_totals, .thread_totals = totals});
}

void feed_frame(struct feed *feed, uint32_t id, uint32_t caller, const char *file, uint32_t line,
                const char *function)
{
    FEED(feed, function, .function = id, .name = function, .qualname = function, .file = file);
    FEED(feed, frame, .stack = id, .caller = caller, .function = id, .line = line);
}

struct wh_report *feed_report(struct feed *feed)
{
    g_autoptr(wh_builder) builder = feed->builder;
    g_autoptr(GError) error = NULL;
    struct wh_report *report = wh_report_of(wh_builder_ledgers(builder), &error);
    if (!report)
        fail_msg("%s", error->message);
    return report;
}

struct wh_report *feed_exit(struct feed *feed)
{
    feed_end(feed, WH_REASON_EXIT);
    return feed_report(feed);
}

char *report_text(const struct wh_report *report, struct wh_text_options options)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    assert_true(wh_write_text(report, &options, stream, NULL));
    fclose(stream);
    return text;
}

const struct wh_process *first_process(const struct wh_report *report)
{
    return report->recording->processes->pdata[0];
}

const struct wh_thread *thread_named(const struct wh_process *process, const char *name)
{
    WH_EACH (struct wh_thread, thread, process->threads) {
        if (g_str_equal(thread->name, name))
            return thread;
    }
    g_error("no thread is named %s", name);
}

const struct wh_resource *resource_labelled(const struct wh_process *process, const char *label)
{
    WH_EACH (struct wh_resource, resource, process->resources) {
        if (g_str_equal(resource->label, label))
            return resource;
    }
    g_error("no resource is labelled %s", label);
}

bool has_notice(const struct wh_report *report, const char *kind)
{
    WH_EACH_IN (struct wh_notice, notice, report->recording->notices) {
        if (g_str_equal(notice->kind, kind))
            return true;
    }
    return false;
}

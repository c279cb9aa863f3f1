#include "analysis/live/metrics.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/rule.h"
#include "analysis/live/figures.h"
#include "analysis/output/text.h"

enum {
    MOST_LABELS = 3,
    LABEL_WIDTH = 100,
    LABEL_BYTES = 4 * LABEL_WIDTH, /* some characters have no width */
};

#define ROW(name, subject, type, help) {"whoheld_" #name, WH_OF_##subject, type, help},
const struct wh_metric_row wh_metrics[] = {WH_METRICS(ROW)};

static const char *const label_names[WH_METRIC_SUBJECTS][MOST_LABELS] = {
    [WH_OF_LOCK] = {"lock", "kind", "site"},
    [WH_OF_QUEUE] = {"queue", "kind", "site"},
    [WH_OF_LOOP] = {"thread"},
    [WH_OF_KIND] = {"kind"},
    [WH_OF_FINDING] = {"kind", "resource", "at"},
};

static char *labels_of(enum wh_metric_subject subject, const char *const values[MOST_LABELS])
{
    GString *labels = g_string_new(NULL);
    for (int i = 0; i < MOST_LABELS && label_names[subject][i]; i++) {
        g_autofree char *fitted = wh_text_fit(values[i], LABEL_WIDTH);
        g_string_append_printf(labels, "%s%s=\"", i ? "," : "", label_names[subject][i]);
        for (const char *at = fitted; *at && at < fitted + LABEL_BYTES; at = g_utf8_next_char(at)) {
            if (*at == '"' || *at == '\\')
                g_string_append_c(labels, '\\');
            g_string_append_unichar(labels, g_utf8_get_char(at));
        }
        g_string_append_c(labels, '"');
    }
    return g_string_free(labels, false);
}

char *wh_labels_of_others(enum wh_metric_subject subject)
{
    return labels_of(subject, (const char *[]){"(others)", "", ""});
}

/* Where the readings of one thing go. */
struct meter {
    json_t *readings;
    const char *labels;
    bool matters;
};

static void add_reading(struct meter meter, enum wh_metric metric, double value)
{
    json_array_append_new(meter.readings,
                          json_pack("[isfb]", metric, meter.labels, value, meter.matters));
}

static void add_seconds(struct meter meter, enum wh_metric metric, uint64_t ns)
{
    add_reading(meter, metric, (double)ns / 1e9);
}

static char *place_or_nothing(const struct wh_stack *frame)
{
    return frame ? wh_frame_place(frame) : g_strdup("");
}

static char *labels_of_resource(enum wh_metric_subject subject, const struct wh_resource *resource)
{
    /* Where one that was never seen made is first used differs from one process to the next. */
    g_autofree char *site = place_or_nothing(resource->adopted ? NULL : resource->site_frame);
    return labels_of(subject,
                     (const char *[]){resource->label, wh_kind_name(resource->kind), site});
}

static void read_lock(const struct wh_resource *lock, json_t *readings, bool counters)
{
    g_autofree char *labels = labels_of_resource(WH_OF_LOCK, lock);
    const struct wh_usage *total = &lock->total[wh_lock_op(lock)];
    struct meter meter = {readings, labels, total->wait_ns >= WH_MS};
    if (!counters) {
        add_reading(meter, WH_METRIC_lock_waiters, wh_count_waiters(lock, wh_lock_op(lock)));
        return;
    }
    add_seconds(meter, WH_METRIC_lock_wait_seconds_total, total->wait_ns);
    add_reading(meter, WH_METRIC_lock_waits_total, (double)total->contentions);
    if (wh_has_hold_time(lock))
        add_seconds(meter, WH_METRIC_lock_hold_seconds_total, total->held_ns);
}

static void read_queue(const struct wh_resource *queue, json_t *readings, bool counters)
{
    g_autofree char *labels = labels_of_resource(WH_OF_QUEUE, queue);
    struct meter meter = {readings, labels, queue->queue.stay_ns >= WH_MS};
    bool has_depth = wh_has_depth(queue);
    if (counters && has_depth)
        add_seconds(meter, WH_METRIC_queue_stay_seconds_total, queue->queue.stay_ns);
    if (counters)
        return;
    if (has_depth)
        add_reading(meter, WH_METRIC_queue_depth, (double)queue->queue.depth);
    add_reading(meter, WH_METRIC_busy_workers, wh_count_busy_workers(queue));
    add_reading(meter, WH_METRIC_idle_workers, wh_count_waiters(queue, WH_OP_GET));
}

static void read_loop(const struct wh_loop *loop, json_t *readings, bool counters)
{
    g_autofree char *labels =
        labels_of(WH_OF_LOOP, (const char *[MOST_LABELS]){loop->thread->name});
    struct meter meter = {readings, labels, loop->long_callbacks->len > 0};
    if (!counters) {
        add_seconds(meter, WH_METRIC_loop_lag_seconds, loop->deafness.longest_ns);
        return;
    }
    uint64_t blocked_ns = 0;
    WH_EACH_IN (const struct wh_long_callbacks, callbacks, loop->long_callbacks)
        blocked_ns += callbacks->time_ns;
    add_seconds(meter, WH_METRIC_loop_busy_seconds_total, loop->deaf_ns);
    add_seconds(meter, WH_METRIC_loop_blocked_seconds_total, blocked_ns);
}

static void read_resources(const struct wh_recording *recording, json_t *readings, bool counters)
{
    WH_EACH (const struct wh_resource, resource, recording->resources) {
        if (wh_counts_as_lock(resource) && !wh_is_gil(resource))
            read_lock(resource, readings, counters);
        if (wh_counts_as_queue(resource))
            read_queue(resource, readings, counters);
    }
    WH_EACH (const struct wh_process, process, recording->processes) {
        WH_EACH (const struct wh_loop, loop, process->loops)
            read_loop(loop, readings, counters);
    }
}

void wh_read_counters(const struct wh_report *report, json_t *readings)
{
    read_resources(report->recording, readings, true);
    struct meter all = {readings, "", true};
    WH_EACH (const struct wh_process, process, report->recording->processes) {
        add_seconds(all, WH_METRIC_gil_wait_seconds_total, process->time_ns[WH_GIL_WAIT]);
        add_seconds(all, WH_METRIC_gil_hold_seconds_total, process->time_ns[WH_GIL_HELD]);
    }
}

static void count_findings(json_t *readings, const char *kind, unsigned count)
{
    g_autofree char *labels = labels_of(WH_OF_KIND, (const char *[MOST_LABELS]){kind});
    add_reading((struct meter){readings, labels, true}, WH_METRIC_findings, count);
}

static void read_finding(const struct wh_finding *finding, json_t *readings)
{
    count_findings(readings, finding->kind, 1);
    const struct wh_stack *stack =
        finding->culprits.list->len ? wh_party_at(&finding->culprits, 0)->stack : NULL;
    g_autofree char *at = place_or_nothing(wh_stack_user_frame(stack));
    g_autofree char *labels = labels_of(
        WH_OF_FINDING,
        (const char *[]){finding->kind, finding->resource ? finding->resource->label : "", at});
    add_seconds((struct meter){readings, labels, true}, WH_METRIC_finding_wait_seconds,
                finding->cost_ns);
}

void wh_read_gauges(const struct wh_report *report, json_t *readings)
{
    const struct wh_recording *recording = report->recording;
    read_resources(recording, readings, false);
    for (size_t rule = 0; wh_kind_of_rule(rule); rule++)
        count_findings(readings, wh_kind_of_rule(rule), 0);
    WH_EACH (const struct wh_finding, finding, report->findings)
        read_finding(finding, readings);
    struct meter all = {readings, "", true};
    add_reading(all, WH_METRIC_processes, recording->processes->len);
    add_reading(all, WH_METRIC_estimated, recording->estimated);
    add_reading(all, WH_METRIC_incomplete, recording->partial);
    WH_EACH (const struct wh_process, process, recording->processes) {
        unsigned alive = 0;
        WH_EACH (const struct wh_thread, thread, process->threads)
            alive += !thread->ended;
        add_reading(all, WH_METRIC_threads, alive);
    }
}

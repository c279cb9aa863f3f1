/* A report's figures as Prometheus has them. Processes are added up, so no label is a pid. */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

/* The metrics of one subject have the same labels. */
enum wh_metric_subject {
    WH_OF_ALL,
    WH_OF_LOCK,
    WH_OF_QUEUE,
    WH_OF_LOOP,
    WH_OF_KIND,
    WH_OF_FINDING,
    WH_METRIC_SUBJECTS,
};

/* How readings with equal labels are combined. */
enum wh_metric_type {
    WH_COUNTER,
    WH_GAUGE_OF_SUM,
    WH_GAUGE_OF_MOST,
};

// clang-format off

/* X(name, subject, type, help) */
#define WH_METRICS(X) \
    X(lock_wait_seconds_total, LOCK, WH_COUNTER, "Time that threads and tasks waited for a lock or a pool.") \
    X(lock_hold_seconds_total, LOCK, WH_COUNTER, "Time for which a lock was held.") \
    X(lock_waits_total, LOCK, WH_COUNTER, "Waits for a lock that began.") \
    X(lock_waiters, LOCK, WH_GAUGE_OF_SUM, "Threads and tasks that wait for a lock now.") \
    X(gil_wait_seconds_total, ALL, WH_COUNTER, "Time that threads waited for the GIL.") \
    X(gil_hold_seconds_total, ALL, WH_COUNTER, "Time for which the GIL was held.") \
    X(queue_depth, QUEUE, WH_GAUGE_OF_SUM, "Items in a queue, or tasks that wait to start in an executor.") \
    X(queue_stay_seconds_total, QUEUE, WH_COUNTER, "Time that items sat in a queue.") \
    X(busy_workers, QUEUE, WH_GAUGE_OF_SUM, "Workers that took an item and have not come back for the next.") \
    X(idle_workers, QUEUE, WH_GAUGE_OF_SUM, "Workers that wait for an item.") \
    X(loop_lag_seconds, LOOP, WH_GAUGE_OF_MOST, "The longest that an event loop could not listen, in the window.") \
    X(loop_busy_seconds_total, LOOP, WH_COUNTER, "Time in which an event loop could not listen.") \
    X(loop_blocked_seconds_total, LOOP, WH_COUNTER, "Time in an event loop's callbacks of 20 ms or more.") \
    X(findings, KIND, WH_GAUGE_OF_SUM, "Findings of a kind in the window.") \
    X(finding_wait_seconds, FINDING, WH_GAUGE_OF_SUM, "The waiting in the window that a finding explains, by its culprit's line.") \
    X(threads, ALL, WH_GAUGE_OF_SUM, "Threads that are alive.") \
    X(processes, ALL, WH_GAUGE_OF_SUM, "Python processes in the window.") \
    X(incomplete, ALL, WH_GAUGE_OF_MOST, "1 if events or processes are missing from the window.") \
    X(estimated, ALL, WH_GAUGE_OF_MOST, "1 if the figures are estimates, sampled from outside.") \
    X(up, ALL, WH_GAUGE_OF_MOST, "1 while the program is heard from. At 0, its gauges are unknown and left out.") \
    X(last_update_timestamp_seconds, ALL, WH_GAUGE_OF_MOST, "When the figures were last brought up to date.")

// clang-format on

enum wh_metric {
#define WH_METRIC_CONSTANT(name, subject, type, help) WH_METRIC_##name,
    WH_METRICS(WH_METRIC_CONSTANT) WH_METRIC_COUNT
};

struct wh_metric_row {
    const char *name;
    enum wh_metric_subject subject;
    enum wh_metric_type type;
    const char *help;
};

extern const struct wh_metric_row wh_metrics[WH_METRIC_COUNT];

/*
 * These append readings, each [metric, labels, value, matters]. Labels are cut and escaped, and a
 * subject matters if it made somebody wait. Counters are what the report adds to them.
 */
void wh_read_counters(const struct wh_report *report, json_t *readings);
void wh_read_gauges(const struct wh_report *report, json_t *readings);

/* The labels of whatever is past a subject's limit. A new string. */
char *wh_labels_of_others(enum wh_metric_subject subject);

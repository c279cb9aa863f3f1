/* What in a report is bad enough for a flight recorder's trigger. */
#pragma once

#include "analysis/analysis.h"

/* Each time is 0 if it is not watched. */
struct wh_thresholds {
    uint64_t wait_ns, request_ns, lag_ns;
    bool deadlock;
};

struct wh_breach {
    char *why;       /* a sentence, to be freed; NULL if there is no breach */
    char *deadlocks; /* a line for each that stands, the same for as long as it does; likewise */
};

/*
 * The worst that is news: a deadlock that has no line in `known_deadlocks`, or else something that
 * passed its threshold in the last `within_ns` of the report.
 */
struct wh_breach wh_find_breach(const struct wh_report *report,
                                const struct wh_thresholds *thresholds, uint64_t within_ns,
                                const char *known_deadlocks);

/* The critical path of a run that came to an end: the work that set its length. */
#pragma once

#include "analysis/findings/finding.h"

/* Threads that were at one line, doing one thing. */
struct wh_path_line {
    uint64_t time_ns;
    const char *state; /* "running", "blocked", "waiting", "gave_up" or "unexplained" */
    const struct wh_resource *resource; /* what they waited for, where that was not followed */
    const struct wh_stack *stack;       /* NULL where no sample fell */
    struct wh_parties actors;
};

/* A period in which the path ran through one thread. */
struct wh_path_leg {
    const struct wh_thread *thread;
    uint64_t start_ns, end_ns;
};

struct wh_critical_path {
    const struct wh_process *process;
    uint64_t time_ns;
    GArray *lines; /* struct wh_path_line, longest first; they add up to `time_ns` */
    /* Busy threads whose work is not on it, each with the time and the main line of that work. */
    struct wh_parties bystanders;
    GArray *legs; /* struct wh_path_leg, the latest first */
};

/* NULL unless the program ran to an end by itself. */
struct wh_critical_path *wh_critical_path_of(const struct wh_recording *recording,
                                             const GPtrArray *findings);
void wh_critical_path_free(struct wh_critical_path *path);

/* A new string: "running", or "waiting for cache_lock" */
char *wh_describe_path_line(const struct wh_path_line *line);

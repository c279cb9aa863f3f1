/* Timed functions and spans. */
#pragma once

#include "analysis/model/resource.h"

enum {
    WH_SLOWEST_KEPT = 5
};

/* One call or span. These are examples: never add them up. */
struct wh_timed {
    const struct wh_timer *timer;
    struct wh_thread *thread;
    uint64_t start_ns, duration_ns;
    uint64_t wait_ns; /* for the GIL, locks, queues and the like */
};

/* One name in all processes together. Figures are of the outermost calls that ended. */
struct wh_timer {
    const char *name;
    bool span;
    bool resumable;                     /* a generator or coroutine: each resumption is a call */
    const struct wh_function *function; /* NULL for a span, and for a target that never matched */
    uint64_t count, recursive, unfinished;
    uint64_t calls; /* the outermost and the recursive ones */
    uint64_t total_ns, min_ns, max_ns, mean_ns, stdev_ns;
    uint64_t median_ns, p99_ns; /* within 1% */
    struct wh_range median_range, p99_range;
    uint64_t time_ns[WH_STATES];
    double times_first; /* its median over the first timed function's; 0 if unknown */

    /* All longest first. */
    GPtrArray *waits;    /* struct wh_tally: resource, op */
    GPtrArray *culprits; /* struct wh_tally: resource, actor (the holder), stack, cause */
    GArray *slowest;     /* struct wh_timed, up to WH_SLOWEST_KEPT */
};

/* An estimate of the CPU time that tracing took. */
#pragma once

#include "analysis/model/model.h"

struct wh_overhead {
    uint64_t background_ns; /* the tracer's own thread: measured */
    uint64_t hooks_ns;      /* in the program's threads: operations times their typical cost */
    uint64_t calls_ns;      /* counted and timed calls times their cost */
    uint64_t time_ns;       /* all three */
    double share;           /* of the time for which the processes were recorded */
    double least_share, most_share; /* of the run: the range in which the real slowdown lies */
};

struct wh_overhead wh_overhead_of(const struct wh_recording *recording);

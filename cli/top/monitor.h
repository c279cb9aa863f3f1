/* `whoheld top` from start to end: tends its recording, and passes each glance on. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct wh_monitor_plan {
    pid_t pid;
    bool has_screen, prints_frames; /* neither, if only metrics are wanted */
    const char *metrics;            /* where they go, or NULL */
    unsigned count;                 /* of updates; 0 for no limit */
    double interval_s, window_s;
    const char *output; /* what saved traces are named after, or NULL */
    bool verbatim;
};

/* Returns the exit status. */
int wh_monitor(struct wh_monitor_plan plan);

/* What kept a process off the cores, as far as the trace tells. */
#pragma once

#include "probes/events.h"

enum {
    WH_STOPS_KEPT = 16
};

struct wh_load {
    /* Over the time for which the load on the process's CPUs is known. */
    uint64_t time_ns, cpu_ns, busy_ns;

    uint32_t cpus;             /* at the last reading; 0 without one */
    uint32_t quota_millicores; /* 0 for none */
    uint64_t throttled_ns;

    uint64_t stopped_ns;
    struct wh_stop_event stops[WH_STOPS_KEPT]; /* the longest; the unused last 0 ns */
};

void wh_load_add(struct wh_load *load, const struct wh_load_event *event);
void wh_load_add_stop(struct wh_load *load, const struct wh_stop_event *stop);
/* For how much of this stretch the process was stopped. */
uint64_t wh_stopped_during(const struct wh_load *load, uint64_t start_ns, uint64_t duration_ns);

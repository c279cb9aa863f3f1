/* How a total grew over a recording, in bounded room: enough to tell how much of it is chance. */
#pragma once

#include <stdint.h>

enum {
    WH_SERIES_BINS = 32
};

/* Each bin has 2^doublings keyframes, counted from the first of the process. Starts zeroed. */
struct wh_series {
    float bins[WH_SERIES_BINS];
    uint32_t doublings;
};

/* The costs of a thread, or of all in a process. */
struct wh_cost_series {
    struct wh_series cpu, gil_wait, lock_wait;
};

/* Where a figure would lie in nearly all recordings like this one. */
struct wh_range {
    uint64_t low_ns, high_ns;
};

struct wh_durations;

void wh_series_add(struct wh_series *series, uint64_t keyframe, uint64_t time_ns);
void wh_series_merge(struct wh_series *into, const struct wh_series *from);
/* The standard deviation that the total would have among recordings like this one. */
uint64_t wh_series_scatter_ns(const struct wh_series *series, uint64_t last_keyframe);
/* For the duration that `share` of the calls do not exceed. */
struct wh_range wh_quantile_range(const struct wh_durations *durations, double share);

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
struct wh_ledger;
struct wh_process;
struct wh_thread;
struct wh_usage_event;

/* These take what is new in the keyframe that is being applied. */
void wh_series_take_thread(struct wh_ledger *ledger, struct wh_thread *thread,
                           const struct wh_thread *before);
void wh_series_take_usage(struct wh_ledger *ledger, const struct wh_usage_event *usage,
                          uint64_t wait_before_ns);

void wh_series_merge(struct wh_series *into, const struct wh_series *from);
/* The standard deviation that the total would have among recordings like this one. */
uint64_t wh_series_scatter_ns(const struct wh_series *series, const struct wh_process *process);
/* For the duration that `share` of the calls do not exceed. */
struct wh_range wh_quantile_range(const struct wh_durations *durations, double share);

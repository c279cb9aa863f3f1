/* A lane as one row of slices that do not overlap. */
#pragma once

#include "analysis/picture/timeline.h"

struct wh_slice {
    uint64_t start_ns, end_ns;
    const struct wh_mix *mix; /* if only totals are known; `state` then means nothing */
    enum wh_state state;
    const struct wh_bar *wait; /* that it is part of, or NULL */
    const struct wh_stack *sampled_stack;
};

/* New struct wh_slice, by time. They point into the lane. */
GArray *wh_slice_lane(const struct wh_lane *lane);

/* A queue's depth over time. */
#pragma once

#include "analysis/model/model.h"

struct wh_depth_step {
    uint64_t start_ns, end_ns;
    uint64_t depth; /* at its end */
    uint64_t max_depth;
    uint64_t full_ns; /* at capacity, or with all workers busy; summed over instances */
};

/* New struct wh_depth_step, by time, of `stride` readings each. It was empty between them. */
GArray *wh_depth_steps(const struct wh_resource *queue, guint stride);

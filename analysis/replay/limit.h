/* What sets the length of a replay, from its critical path. */
#pragma once

#include "analysis/replay/play.h"
#include "analysis/replay/prediction.h"

/* Where a thread worked on the path. */
struct wh_haunt {
    const struct wh_thread *thread;
    const struct wh_stack *stack;
    enum wh_effort effort;
    double time_ns;
};

/* A new array of struct wh_haunt, longest first. */
GArray *wh_haunts_on(const struct wh_script *script, const struct wh_change_set *change,
                     const GArray *path);

/* Sets the prediction's `next` and `limit`. */
void wh_find_limit(struct wh_prediction *prediction, const struct wh_script *script,
                   const struct wh_change_set *change, const GArray *path);

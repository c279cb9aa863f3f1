/* What sets the length of a replay, from its critical path. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/replay/change.h"
#include "analysis/replay/play.h"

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

/* NULL if that is the program's own work. Either way, `sentence` gets a new string. */
struct wh_finding *wh_find_limit(const struct wh_script *script, const struct wh_change_set *change,
                                 const GArray *path, uint64_t predicted_ns, char **sentence);

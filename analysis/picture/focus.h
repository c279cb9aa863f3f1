/* What the timeline shows of a finding or a request: a period, and who had a part in it. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/picture/timeline.h"

struct wh_focus_actor {
    const struct wh_actor *actor;
    bool waits;
    const struct wh_resource *resource; /* for which it waits; NULL for any */
};

struct wh_focus {
    uint64_t start_ns, duration_ns; /* the duration is 0 if no incident was recorded */
    GArray *actors;                 /* struct wh_focus_actor, from victim to culprit */
};

struct wh_focus wh_focus_of_finding(const struct wh_finding *finding);
struct wh_focus wh_focus_of_request(const struct wh_request *request, const GArray *story);
void wh_focus_clear(void *focus);

/* The index in the lane's waits of the one that shares most with the focus, or -1. */
int wh_wait_in_focus(const struct wh_focus *focus, const struct wh_focus_actor *who,
                     const struct wh_lane *lane);

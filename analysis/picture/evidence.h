/* What a picture of a finding points at. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/picture/timeline.h"

/* The index of the edge whose actor this one waits for, or -1. */
int wh_edge_awaited(const GArray *edges, guint index);

struct wh_lane_wait {
    const struct wh_actor *actor;
    guint index; /* in its lane's waits */
};

/* New struct wh_lane_wait: the waits of the finding's incident that the timeline has. */
GArray *wh_waits_of_finding(const struct wh_timeline *timeline, const struct wh_finding *finding);

/*
 * The holds that a timeline lacks, because they were too brief or too many for examples. Laps say
 * how long each actor had a lock at about some time, and blame says whom it ever kept waiting.
 */
#pragma once

#include "analysis/picture/timeline.h"

struct wh_brief_share {
    const struct wh_actor *actor;
    uint64_t time_ns;
};

struct wh_brief_holds;
struct wh_brief_holds *wh_brief_holds_new(const GPtrArray *timelines);
void wh_brief_holds_free(struct wh_brief_holds *brief);

/* New struct wh_brief_share: an estimate of whose such holds filled `time_ns` of the wait. */
GArray *wh_share_among_brief_holders(struct wh_brief_holds *brief, const struct wh_example *wait,
                                     uint64_t time_ns);

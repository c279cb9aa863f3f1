/* How a queue's depth moved over a recording, in bounded room. */
#pragma once

#include <stdint.h>

/* A period in which the depth never fell back to half of its peak so far. */
struct wh_climb {
    uint64_t length_ns; /* up to the peak */
    uint64_t from, peak;
    uint32_t rises; /* keyframes with a new peak */
    uint64_t largest_rise;
};

/* Starts zeroed. */
struct wh_growth {
    struct wh_climb longest;
    uint64_t backed_up_ns; /* at most this long, it was not empty */
    uint32_t gulps;        /* how often several items had waited, and then went all at once */

    struct wh_climb current;
    uint64_t start_ns, last_depth;
};

/* For each keyframe's figures, which cover the time since `since_ns`. */
void wh_growth_add(struct wh_growth *growth, uint64_t since_ns, uint64_t at_ns, uint64_t depth,
                   uint64_t stay_ns);
void wh_growth_merge(struct wh_growth *into, const struct wh_growth *from);

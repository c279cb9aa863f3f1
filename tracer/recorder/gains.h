/* What a total or a histogram has gained since it was last emitted. */
#pragma once

#include "tracer/state/resource.h"

static inline uint64_t wh_total_drain(uint64_t *emitted, uint64_t total)
{
    uint64_t added = wh_since(*emitted, total);
    *emitted += added;
    return added;
}

struct wh_gains {
    uint64_t longest_ns; /* 0 if there are none */
    uint32_t length;
    uint32_t buckets[WH_BUCKETS + 1], counts[WH_BUCKETS + 1];
};

/* The histogram may be NULL. */
void wh_histogram_drain(struct wh_live_histogram *histogram, struct wh_gains *gains);
/* There is room for one more. */
void wh_gains_add(struct wh_gains *gains, uint64_t ns);

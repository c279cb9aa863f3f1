/* Durations, in the buckets of probes/buckets.h. */
#pragma once

#include "probes/durations.h"

#include <glib.h>
#include <stdint.h>

struct wh_bucket {
    uint32_t bucket;
    uint64_t count;
};

struct wh_histogram {
    uint64_t count, longest_ns;
    uint64_t median_ns, p99_ns; /* within 7%; 0 while count is 0 */
    GArray *buckets;            /* struct wh_bucket, ascending; NULL while count is 0 */
};

void wh_histogram_add(struct wh_histogram *histogram, uint32_t bucket, uint64_t count);
void wh_histogram_merge(struct wh_histogram *into, const struct wh_histogram *from);
/* Works out the median and the 99th percentile. */
void wh_histogram_finish(struct wh_histogram *histogram);
void wh_histogram_clear(struct wh_histogram *histogram);

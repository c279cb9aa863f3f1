#include "tracer/recorder/gains.h"

void wh_histogram_drain(struct wh_live_histogram *histogram, struct wh_gains *gains)
{
    gains->length = 0;
    gains->longest_ns =
        histogram && WH_LOAD(histogram->longest_ns) ? WH_SWAP(histogram->longest_ns, 0) : 0;
    for (uint32_t bucket = 0; gains->longest_ns && bucket < WH_BUCKETS; bucket++) {
        int32_t added = (int32_t)(WH_LOAD(histogram->counts[bucket]) - histogram->emitted[bucket]);
        if (added <= 0)
            continue;
        histogram->emitted[bucket] += added;
        gains->buckets[gains->length] = bucket;
        gains->counts[gains->length++] = added;
    }
}

void wh_gains_add(struct wh_gains *gains, uint64_t ns)
{
    gains->longest_ns = wh_max(gains->longest_ns, ns);
    gains->buckets[gains->length] = wh_bucket_of(ns);
    gains->counts[gains->length++] = 1;
}

/* Histogram buckets: exact below 8 ns, then eight to each doubling, up to about 39 hours. */
#pragma once

#include <stdint.h>

enum {
    WH_BUCKETS = 360
};

static inline uint32_t wh_bucket_of(uint64_t ns)
{
    if (ns < 8)
        return (uint32_t)ns;
    uint32_t shift = 60 - (uint32_t)__builtin_clzll(ns);
    uint32_t bucket = shift * 8 + (uint32_t)(ns >> shift);
    return bucket < WH_BUCKETS ? bucket : WH_BUCKETS - 1;
}

/* The shortest duration in a bucket, for buckets up to and including WH_BUCKETS. */
static inline uint64_t wh_bucket_floor(uint32_t bucket)
{
    return bucket < 8 ? bucket : (uint64_t)(8 + bucket % 8) << (bucket / 8 - 1);
}

/* Timers have finer ones: exact below 64 ns, then 64 to each doubling, as far. */
enum {
    WH_FINE_BUCKETS = 2688
};

static inline uint32_t wh_fine_bucket_of(uint64_t ns)
{
    if (ns < 64)
        return (uint32_t)ns;
    uint32_t shift = 57 - (uint32_t)__builtin_clzll(ns);
    uint32_t bucket = shift * 64 + (uint32_t)(ns >> shift);
    return bucket < WH_FINE_BUCKETS ? bucket : WH_FINE_BUCKETS - 1;
}

static inline uint64_t wh_fine_bucket_floor(uint32_t bucket)
{
    return bucket < 64 ? bucket : (uint64_t)(64 + bucket % 64) << (bucket / 64 - 1);
}

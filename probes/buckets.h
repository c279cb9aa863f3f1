/* Histogram buckets: exact below 2^bits ns, then that many to each doubling, to about 39 hours. */
#pragma once

#include <stdint.h>

/* Timers have the finer ones. */
enum {
    WH_BUCKET_BITS = 3,
    WH_BUCKETS = 360,
    WH_FINE_BUCKET_BITS = 6,
    WH_FINE_BUCKETS = 2688,
};

static inline uint32_t wh_scaled_bucket_of(uint64_t ns, uint32_t bits, uint32_t count)
{
    if (ns < 1U << bits)
        return (uint32_t)ns;
    uint32_t shift = 63 - bits - (uint32_t)__builtin_clzll(ns);
    uint32_t bucket = (shift << bits) + (uint32_t)(ns >> shift);
    return bucket < count ? bucket : count - 1;
}

/* The shortest duration in a bucket, for buckets up to and including their count. */
static inline uint64_t wh_scaled_bucket_floor(uint32_t bucket, uint32_t bits)
{
    uint32_t steps = 1U << bits;
    return bucket < steps ? bucket : (uint64_t)(steps + bucket % steps) << (bucket / steps - 1);
}

static inline uint32_t wh_bucket_of(uint64_t ns)
{
    return wh_scaled_bucket_of(ns, WH_BUCKET_BITS, WH_BUCKETS);
}

static inline uint64_t wh_bucket_floor(uint32_t bucket)
{
    return wh_scaled_bucket_floor(bucket, WH_BUCKET_BITS);
}

static inline uint32_t wh_fine_bucket_of(uint64_t ns)
{
    return wh_scaled_bucket_of(ns, WH_FINE_BUCKET_BITS, WH_FINE_BUCKETS);
}

static inline uint64_t wh_fine_bucket_floor(uint32_t bucket)
{
    return wh_scaled_bucket_floor(bucket, WH_FINE_BUCKET_BITS);
}

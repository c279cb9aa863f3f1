/* What a timer adds up, and the statistics that the tracer and the analysis both draw from it. */
#pragma once

#include "probes/buckets.h"
#include "probes/events.h"

struct wh_durations {
    uint64_t count, recursive;
    uint64_t total_ns, shortest_ns, longest_ns;
    unsigned __int128 squares;
    uint64_t time_ns[WH_COUNT_OF(state)];
    uint64_t counts[WH_FINE_BUCKETS];
};

/* The duration with this rank, from 1 for the shortest. */
static inline uint64_t wh_durations_at(const struct wh_durations *durations, uint64_t rank)
{
    if (rank <= 1)
        return durations->shortest_ns;
    if (rank >= durations->count)
        return durations->longest_ns;
    uint32_t bucket = 0;
    for (uint64_t seen = durations->counts[0]; seen < rank && bucket + 1 < WH_FINE_BUCKETS;)
        seen += durations->counts[++bucket];
    uint64_t middle = (wh_fine_bucket_floor(bucket) + wh_fine_bucket_floor(bucket + 1)) / 2;
    return middle < durations->shortest_ns  ? durations->shortest_ns
           : middle > durations->longest_ns ? durations->longest_ns
                                            : middle;
}

static inline uint64_t wh_durations_median(const struct wh_durations *durations)
{
    return (wh_durations_at(durations, (durations->count + 1) / 2) +
            wh_durations_at(durations, durations->count / 2 + 1)) /
           2;
}

static inline uint64_t wh_durations_p99(const struct wh_durations *durations)
{
    return wh_durations_at(durations, durations->count - durations->count / 100);
}

/* Of a sample, in square nanoseconds. */
static inline double wh_durations_variance(const struct wh_durations *durations)
{
    if (durations->count < 2)
        return 0;
    unsigned __int128 of_mean =
        (unsigned __int128)durations->total_ns * durations->total_ns / durations->count;
    return durations->squares > of_mean
               ? (double)(durations->squares - of_mean) / (double)(durations->count - 1)
               : 0;
}

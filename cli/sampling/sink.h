/* Where the events of sampling go. */
#pragma once

#include "analysis/model/ledger/keyframe.h"

#include <time.h>

#define WH_MILLISECOND_NS UINT64_C(1000000)

struct wh_sink {
    void (*take)(void *context, const struct wh_envelope *envelope, const struct wh_event *event);
    void *context;
    int64_t clock_offset_ns; /* from CLOCK_MONOTONIC to 1970 */
};

static inline uint64_t wh_read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * WH_MILLISECOND_NS + (uint64_t)now.tv_nsec;
}

static inline int64_t wh_clock_offset(void)
{
    return (int64_t)(wh_read_clock(CLOCK_REALTIME) - wh_read_clock(CLOCK_MONOTONIC));
}

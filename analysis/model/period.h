/* A stretch of time on one clock. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct wh_period {
    uint64_t from_ns, to_ns;
};

/* Of a process, a thread or an actor. */
#define WH_LIFE_OF(it) ((struct wh_period){(it)->start_ns, (it)->end_ns})

static inline uint64_t wh_length(struct wh_period period)
{
    return period.to_ns - period.from_ns;
}

static inline uint64_t wh_overlap(struct wh_period a, struct wh_period b)
{
    uint64_t from_ns = MAX(a.from_ns, b.from_ns), to_ns = MIN(a.to_ns, b.to_ns);
    return to_ns > from_ns ? to_ns - from_ns : 0;
}

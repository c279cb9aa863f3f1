/*
 * Laps: the exact totals of a thread, or of its dealings with a resource, divided by time. A lap
 * runs from one keyframe to the next, or over several in a long recording.
 */
#pragma once

#include "analysis/model/resource.h"

/* What a thread does when it does not wait. */
enum wh_effort {
    WH_WITH_GIL,
    WH_COMPUTING, /* without the GIL */
    WH_RESTING,   /* in a sleep, I/O or the like */
    WH_EFFORTS,
};

static inline enum wh_effort wh_effort_in(enum wh_state state)
{
    return state == WH_GIL_HELD ? WH_WITH_GIL : state == WH_NOGIL_CPU ? WH_COMPUTING : WH_RESTING;
}

struct wh_lap {
    uint64_t from_ns, to_ns;
    uint64_t count; /* of acquisitions; of a thread, how often it let go of the GIL by itself */
    union {
        uint64_t effort_ns[WH_EFFORTS];
        struct {
            uint64_t wait_ns, held_ns;
            uint64_t taken_ns; /* when it took its last item or loan, if that is known; or 0 */
        };
    };
    uint32_t instance; /* of which that was taken */
};

struct wh_actor_lap {
    const struct wh_actor *actor;
    const struct wh_resource *resource; /* NULL for the thread's own totals */
    enum wh_op op;
    struct wh_lap lap;
};

/* Where a window lies, and how far each process has come through it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* In nanoseconds since 1970. */
struct wh_bounds {
    int64_t zero_ns;        /* the recording's start; INT64_MAX if it is not known */
    int64_t from_ns, to_ns; /* INT64_MIN and INT64_MAX for no bound */
    int64_t end_ns;         /* the recording's, by its packets, and so a little late */
};

enum wh_place {
    WH_BEFORE_WINDOW,
    WH_IN_WINDOW,
    WH_AFTER_WINDOW,
};

struct wh_passage {
    enum wh_place place; /* of its latest keyframe */
    bool joined_midway;  /* its earlier events are in a part of the trace that was skipped */
    bool anchored;       /* it has had a whole, full keyframe, so its totals are known */
    bool began_in_time;  /* a keyframe began before the window's end */
    bool entered;        /* one began in the window */
    bool applied;        /* one of those was entered in the ledger */
    bool advanced;       /* and was not the baseline */
};

/* Whether it came into the window before a full keyframe, which the skipped part may have. */
static inline bool wh_lacks_lead(const struct wh_passage *passage)
{
    return passage->joined_midway && passage->entered && !passage->anchored;
}

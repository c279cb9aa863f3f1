/*
 * What each actor did and who had each lock, over time: the evidence by which waits are explained.
 *
 * It has a bounded size. To explain an instant takes all that went on at it, so a long history is
 * thinned by time: it keeps whatever meets one of some evenly spaced slices, and the worst
 * examples.
 */
#pragma once

#include "analysis/model/resource.h"

/* About a keyframe, and out of step with any round period of the program's. */
#define WH_SLICE_NS (UINT64_C(1) << 27)

/* A slice begins each period, which is a power of two. If that is WH_SLICE_NS, nothing is thinned.
 */
struct wh_slices {
    uint64_t origin_ns; /* modulo 2^64 */
    uint64_t period_ns;
};

/* The first time from `at_ns` on that is in a slice. */
static inline uint64_t wh_next_in_slice(struct wh_slices slices, uint64_t at_ns)
{
    uint64_t into_ns = (at_ns - slices.origin_ns) & (slices.period_ns - 1);
    return into_ns < WH_SLICE_NS ? at_ns : at_ns - into_ns + slices.period_ns;
}

/* When the slice ends that has `at_ns`. */
static inline uint64_t wh_slice_end(struct wh_slices slices, uint64_t at_ns)
{
    return at_ns - ((at_ns - slices.origin_ns) & (WH_SLICE_NS - 1)) + WH_SLICE_NS;
}

/* Each is in order of time for each actor, or for each instance. */
enum wh_strand {
    WH_STRAND_WAITS,
    WH_STRAND_GIL_WAITS, /* which can lie within the others */
    WH_STRAND_WORK,      /* stretches: a thread's from its samples, and a task's as it told them */
    WH_STRAND_HOLDS,     /* by instance */
    WH_STRAND_SYSCALLS,  /* stretches, each a whole system call */
    WH_STRANDS,
};

struct wh_history {
    GArray *strands[WH_STRANDS]; /* struct wh_example */
    struct wh_slices slices;
};

void wh_history_add(struct wh_history *history, const struct wh_example *example);
/* Once all are added. It drops repeats. */
void wh_history_sort(struct wh_history *history);

/*
 * What the strand has at that time for the actor or instance with this id, or NULL. Brings
 * `until_ns` down to when the answer changes.
 */
const struct wh_example *wh_history_at(const struct wh_history *history, enum wh_strand strand,
                                       uint32_t id, uint64_t at_ns, uint64_t *until_ns);

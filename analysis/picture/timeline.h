/* A process's timeline, arranged for drawing. It needs a recording made with keep_timeline. */
#pragma once

#include "analysis/model/model.h"

enum {
    WH_EXAMPLE_TYPES = WH_EXAMPLE_GC + 1
};

/* How much to keep. All zero keeps everything. */
struct wh_detail {
    uint64_t least_ns[WH_EXAMPLE_TYPES]; /* shorter examples are left out, unless they are spared */
    uint64_t least_timed_ns;
    GHashTable *spared; /* a set of struct wh_example, or NULL */
    GHashTable *actors; /* the set that gets lanes, or NULL for all */
    guint stride;       /* how many keyframes make one mix */
};

struct wh_bar {
    struct wh_example example;
    /* It was still open when the recording ended. A wait's `waker` is then whom it waits for. */
    bool unfinished;
    /* Holds only: the latest end of its instance's so far, since those of a rwlock overlap. */
    uint64_t reach_ns;
};

/* What totals say of the time between two moments that no stretch covers. */
struct wh_mix {
    uint64_t start_ns, end_ns;
    uint64_t time_ns[WH_STATES];
    const struct wh_stack *stack; /* the commonest sample, unless a stretch may account for it */
};

/* A task's has only waits, and stretches for those and for what else it told of. */
struct wh_lane {
    const struct wh_actor *actor;
    GArray *stretches, *waits, *gcs; /* struct wh_bar, by start */
    GArray *mixes;                   /* struct wh_mix, by start */
    GArray *timed;                   /* struct wh_timed, by start */
};

struct wh_timeline {
    const struct wh_process *process;
    GPtrArray *lanes; /* struct wh_lane, oldest first; each thread's tasks follow it */
    GArray *holds;    /* struct wh_bar, by resource, instance and start */
    uint64_t left_out[WH_EXAMPLE_TYPES], timed_left_out;
};

struct wh_timeline *wh_timeline_new(const struct wh_process *process,
                                    const struct wh_detail *detail);
void wh_timeline_free(struct wh_timeline *timeline);

typedef struct wh_timeline wh_timeline;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_timeline, wh_timeline_free)

static inline uint64_t wh_overlap(uint64_t start_ns, uint64_t end_ns,
                                  const struct wh_example *example)
{
    uint64_t from = MAX(start_ns, example->start_ns);
    uint64_t to = MIN(end_ns, wh_example_end(example));
    return to > from ? to - from : 0;
}

static inline uint64_t wh_shared_time(const struct wh_example *a, const struct wh_example *b)
{
    return wh_overlap(a->start_ns, wh_example_end(a), b);
}

static inline uint64_t wh_total_of(const uint64_t time_ns[WH_STATES])
{
    uint64_t total = 0;
    for (int state = 0; state < WH_STATES; state++)
        total += time_ns[state];
    return total;
}

/* holds.c */

/* Indexes in a timeline's `holds`. */
struct wh_hold_range {
    guint first, end;
};

void wh_sort_holds(GArray *holds);
/* Among these are all the holds of the wait's instance that it met. */
struct wh_hold_range wh_holds_during(const struct wh_timeline *timeline,
                                     const struct wh_example *wait);
/* The last recorded hold that ended during a wait that succeeded, or NULL. */
const struct wh_bar *wh_last_hold_of(const struct wh_timeline *timeline, const struct wh_bar *wait);

/* mixes.c */

/* The state's share of the time that the mix knows of. */
double wh_mix_share(const struct wh_mix *mix, enum wh_state state);
/* The one state that has all of its time, or -1. */
int wh_mix_state(const struct wh_mix *mix);
/* Fills in the lane's mixes, from its thread's totals less its stretches. */
void wh_mix_lane(struct wh_lane *lane, guint stride);
/* New struct wh_mix, with only WH_GIL_HELD: all threads' holds that are in no stretch. */
GArray *wh_gil_mixes(const struct wh_timeline *timeline, guint most);

/* An event loop. It is deaf from the end of one poll to the start of the next, while it runs. */
#pragma once

#include "analysis/model/resource.h"

enum {
    WH_CALLBACKS_KEPT = 4
};

/* Where a callback was. */
struct wh_callback_place {
    /* It leaves out the loop's callers if only they are the user's code. NULL if unknown. */
    const struct wh_stack *stack;
    /* The frame that names the callback: the first of the code that the telling frame is in. */
    const struct wh_stack *entry;
    bool is_in_place; /* in the loop's own function */
};

struct wh_loop_sample {
    struct wh_tally tally; /* actor, stack, state, activity, waits_for */
    struct wh_callback_place place;
    bool is_long; /* the callback had run for 20 ms by then */
};

static inline bool wh_blocks_loop(const struct wh_tally *sample)
{
    return sample->activity == WH_DOING_SLEEP || sample->activity == WH_DOING_IO ||
           (sample->activity == WH_DOING_WAIT && sample->state != WH_GIL_WAIT);
}

struct wh_callback {
    struct wh_actor *actor;
    uint64_t start_ns, duration_ns, own_ns;
    bool is_open;
};

/* Callbacks of 20 ms or more that were mostly at one stack. */
struct wh_long_callbacks {
    struct wh_callback_place place;
    uint64_t count, time_ns;
    uint64_t own_ns; /* without the time for which they lacked a core or the GIL */
    bool serves;     /* the loop had clients, or listened for them */
    bool in_demand;  /* one of them ended with other work at hand */
    /* Of the longest: in which turn it came, and how often the loop waited before and after. */
    uint64_t turn, waits_before, waits_after;
    struct wh_callback longest[WH_CALLBACKS_KEPT]; /* in order; the unused last 0 ns */
};

/* All the runs of one thread's loops that poll in one function. */
struct wh_loop {
    struct wh_thread *thread;
    const struct wh_stack *stack; /* that polls */
    bool listens;                 /* for clients, at some time */
    uint64_t turns, waits;
    uint64_t listening_ns, deaf_ns;
    uint64_t open_ns;             /* how long it had been deaf when the recording ended */
    struct wh_histogram deafness; /* of each turn, the open one too */
    GArray *samples;              /* struct wh_loop_sample of the time that it was deaf */
    GArray *long_callbacks;       /* struct wh_long_callbacks */
    GPtrArray *frames;            /* of the stacks that were cut short */
};

struct wh_loop *wh_loop_new(struct wh_thread *thread);
void wh_loop_free(void *loop);

double wh_loop_busy_share(const struct wh_loop *loop);
/* It was busy or long deaf, and no long callback accounts for that. */
bool wh_loop_is_merely_busy(const struct wh_loop *loop);
/* What its figures come down to, in sentences; NULL if nothing stands out. To be freed. */
char *wh_loop_describe(const struct wh_loop *loop);

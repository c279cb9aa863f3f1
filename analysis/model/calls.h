/* Every call, as `run --calls` counts them. docs/contributing/events.md explains the figures. */
#pragma once

#include "analysis/model/stack.h"
#include "analysis/model/thread.h"

/* One thread's calls of a function from one caller. */
struct wh_calls {
    struct wh_thread *thread;
    const struct wh_function *caller; /* NULL for none */
    const struct wh_function *function;

    uint64_t calls, self_ns, self_wait_ns;
    uint64_t primitive_calls, total_ns, total_wait_ns;
    uint64_t pair_primitive_calls, pair_total_ns, pair_wait_ns;
    uint64_t self_cost_ns, total_cost_ns, self_off_core_ns;
    uint64_t outer_cost_ns; /* more of the cost, which is in the caller's own time */
};

/* What counting adds to a call: to its own time, and to its caller's. */
struct wh_call_cost {
    double inner_ns, outer_ns;
};

struct wh_counting {
    bool whole_run;  /* else only within whoheld.profile() */
    bool in_tallies; /* else each tally's cost is worked out from the rest of this */
    struct wh_call_cost python, builtin;
    double drag;      /* the share of time in bytecode that is due to counting; 0 from 3.12 */
    GPtrArray *calls; /* struct wh_calls */
};

static inline double wh_whole_cost_ns(struct wh_call_cost cost)
{
    return cost.inner_ns + cost.outer_ns;
}

static inline bool wh_is_calibrated(const struct wh_counting *counting)
{
    return wh_whole_cost_ns(counting->python) > 0;
}

#define WH_BUILTIN_FILE "~"

static inline bool wh_is_builtin(const struct wh_function *function)
{
    return g_str_equal(function->file, WH_BUILTIN_FILE);
}

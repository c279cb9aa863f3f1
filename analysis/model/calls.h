/* Every call, as `run --calls` counts them. docs/events.md explains the figures. */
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
    uint64_t nested_calls, nested_builtin_calls;
    uint64_t pair_primitive_calls, pair_total_ns, pair_wait_ns;
    uint64_t self_python_ns, total_python_ns;
};

/* What counting adds to a call: to its own time, and to its caller's. */
struct wh_call_cost {
    double inner_ns, outer_ns;
};

struct wh_counting {
    bool whole_run; /* else only within whoheld.profile() */
    struct wh_call_cost python, builtin;
    double drag;      /* the share of time in bytecode that is due to counting; 0 from 3.12 */
    GPtrArray *calls; /* struct wh_calls */
};

static inline double wh_whole_cost_ns(struct wh_call_cost cost)
{
    return cost.inner_ns + cost.outer_ns;
}

static inline bool wh_is_builtin(const struct wh_function *function)
{
    return g_str_equal(function->file, "~");
}

static inline struct wh_call_cost wh_cost_of(const struct wh_counting *counting,
                                             const struct wh_function *function)
{
    return wh_is_builtin(function) ? counting->builtin : counting->python;
}

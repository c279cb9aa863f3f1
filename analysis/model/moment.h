/*
 * What was open at one whole keyframe. A process keeps its last moment, and before it the latest
 * WH_MOMENTS_KEPT after which a standing wait ended: one with no timeout, other than for a
 * queue's `get`, seen in at least WH_STANDING_KEYFRAMES keyframes. So a hang is still there to be
 * found after a signal broke it.
 */
#pragma once

#include "analysis/model/family.h"
#include "analysis/model/numbers.h"
#include "analysis/model/resource.h"

enum {
    WH_MOMENTS_KEPT = 16,
    WH_STANDING_KEYFRAMES = 3,
};

/* An open wait or hold; docs/contributing/events.md explains the fields. */
struct wh_open {
    struct wh_actor *actor;
    struct wh_resource *resource; /* never NULL, nor is `actor` */
    uint32_t instance;
    uint64_t start_ns;    /* 0 if it began before the recording */
    uint64_t duration_ns; /* up to the moment, with any part before the recording */
    uint32_t keyframes;   /* how many in a row have shown it unchanged, this one included */
    const struct wh_stack *stack;
    bool inferred; /* who holds it was not read from the lock */

    /* Waits only. */
    enum wh_op op;
    enum wh_state state;
    bool timed, holder_in_with;
    struct wh_actor *holder;
    const struct wh_stack *holder_stack;
    uint32_t executor;
    struct wh_actor *task; /* of a thread's wait: the role whose task made it, or NULL */

    /* Holds only. */
    bool loan;
    const struct wh_stack *running_stack;
};

/* As an example of that type, up to `at_ns`. */
static inline struct wh_example wh_open_example(const struct wh_open *open,
                                                enum wh_example_type type, uint64_t at_ns)
{
    return (struct wh_example){
        .type = type,
        .op = open->op,
        .state = open->state,
        .instance = open->instance,
        .actor = open->actor,
        .resource = open->resource,
        .start_ns = open->start_ns,
        .duration_ns = wh_minus(at_ns, open->start_ns),
        .stack = open->stack,
        .running_stack = open->running_stack,
        .waker = open->holder,
    };
}

/* Where an actor was at the end of a dump. */
struct wh_position {
    struct wh_actor *actor;
    const struct wh_stack *stack;
    enum wh_state state;
    enum wh_activity activity;
};

struct wh_moment {
    uint64_t at_ns;
    GArray *waits, *holds;    /* struct wh_open */
    GArray *syscalls;         /* struct wh_open_syscall; an actor's are together */
    struct wh_survey *survey; /* the latest survey by then, or NULL */
};

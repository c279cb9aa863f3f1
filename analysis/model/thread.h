#pragma once

#include "analysis/model/series.h"
#include "probes/events.h"

#include <glib.h>

enum {
    WH_STATES = WH_COUNT_OF(state)
};

/* For a resource, as opposed to running or being blocked in something unseen. */
static inline bool wh_is_waiting(enum wh_state state)
{
    return state != WH_GIL_HELD && state != WH_NOGIL_CPU && state != WH_BLOCKED;
}

/* How a thread spent the time between two keyframes. */
struct wh_state_mix {
    uint64_t start_ns;
    uint64_t time_ns[WH_STATES];
    const struct wh_stack *stack; /* the commonest sample, or NULL */
};

/* Whatever waits or holds. */
struct wh_actor {
    struct wh_thread *thread; /* on which it runs */
    uint32_t id;
    const char *name;     /* never empty; two actors may share one */
    struct wh_role *role; /* NULL for a thread's own; see role.h */
    bool measured;        /* it lived during the recording */
    bool ended;
    uint64_t start_ns, end_ns;
};

/* What belongs to the thread of the OS, whichever actor runs on it. */
struct wh_thread {
    struct wh_actor actor; /* the thread itself, as one that waits and holds */
    struct wh_process *process;
    uint32_t id, tid; /* tid is 0 if unknown */
    const char *name; /* never empty */
    bool native, daemon;
    bool in_harness; /* it only runs the program; see harness.h */
    bool inherited;  /* a thread of the parent that held a lock at `fork` */
    bool measured;   /* it has the figures below, and is in its process's `threads` */
    bool predates;   /* it was there when the recording began */
    bool ended;
    const struct wh_stack *origin; /* if native code made it: where, with its function on top */
    const char *exception;         /* the class of the one that ended it, or NULL */
    const struct wh_stack *exception_stack;

    uint64_t start_ns, end_ns;
    uint64_t time_ns[WH_STATES]; /* adds up to end_ns - start_ns */
    uint64_t cpu_ns, core_wait_ns, lock_held_ns;
    bool lock_held_estimated;
    uint64_t gil_takes, gil_forced, gil_voluntary;
    uint64_t gc_count, gc_ns;

    struct wh_cost_series series;
    GArray *mixes; /* struct wh_state_mix; NULL without keep_timeline */
};

/* NULL for NULL. */
static inline struct wh_thread *wh_thread_of(const struct wh_actor *actor)
{
    return actor ? actor->thread : NULL;
}

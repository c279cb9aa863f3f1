/* What actors wait for: the GIL, locks, queues and the other means of synchronisation. */
#pragma once

#include "analysis/model/growth.h"
#include "analysis/model/histogram.h"
#include "analysis/model/role.h"
#include "analysis/model/stack.h"
#include "analysis/model/syscall.h"
#include "analysis/model/thread.h"
#include "analysis/model/wording.h"
#include "probes/traits.h"

enum {
    WH_OPS = WH_COUNT_OF(op),
    /* The worst examples of each sort are kept, and beyond those each actor's worst. */
    WH_WORST_KEPT = 16,
    WH_WORST_THREADS = 256,
};

/* One actor's dealings with a resource by one op. See docs/contributing/events.md. */
struct wh_usage {
    struct wh_actor *actor; /* NULL in a total */
    enum wh_op op;
    uint64_t acquisitions, contentions, wait_ns, held_ns;
    uint64_t failed_tries, timeouts, reentries, foreign_releases, returns, abandoned;
    uint64_t cancellations;
    bool held_estimated;
    const struct wh_stack
        *stack; /* where it puts, or notifies a lock's Condition; NULL in a total */
};

/* A count and a time under a key. Each list says which parts of the key it uses. */
struct wh_tally {
    struct wh_resource *resource;
    struct wh_actor *actor;
    union {
        struct wh_actor *waiter;
        struct wh_actor *task; /* of a thread's sample: the role that ran, or NULL */
    };
    struct wh_resource *waits_for;
    const struct wh_stack *stack;
    union {
        const struct wh_stack *waiter_stack;
        const struct wh_stack *loan_stack; /* where a sampled borrower had borrowed */
    };
    enum wh_op op;
    enum wh_cause cause;
    enum wh_state state;
    enum wh_activity activity;
    bool gave_up;

    uint64_t count, time_ns;
};

enum wh_example_type {
    WH_EXAMPLE_WAIT,
    WH_EXAMPLE_HOLD,
    WH_EXAMPLE_STRETCH,
    WH_EXAMPLE_GC,
};

/* One wait, hold, stretch or collection. These are examples: never add them up. */
struct wh_example {
    enum wh_example_type type;
    enum wh_op op;
    enum wh_state state;
    enum wh_cause cause;
    uint32_t instance, generation;
    bool gave_up;
    struct wh_actor *actor;
    struct wh_resource *resource;
    uint64_t start_ns, duration_ns, caused_ns;
    const struct wh_stack *stack, *running_stack;
    const struct wh_syscall *syscall; /* of a blocked stretch in the history, if it was seen */

    /* Waits only: who ended it, where, and how long before its end. If it is open, who is awaited.
     */
    struct wh_actor *waker;
    const struct wh_stack *waker_stack;
    uint64_t awake_ns;
    uint64_t earlier_ns; /* for how long it had gone on when the recording began */
};

static inline uint64_t wh_example_end(const struct wh_example *example)
{
    return example->start_ns + example->duration_ns;
}

/* For a wait that has a waker. */
static inline uint64_t wh_woken_at(const struct wh_example *wait)
{
    return wh_example_end(wait) - MIN(wait->awake_ns, wait->duration_ns);
}

struct wh_depth {
    uint64_t from_ns, at_ns; /* two keyframes */
    uint64_t depth;
    uint64_t max_depth, full_ns; /* between those */
};

struct wh_queue_totals {
    uint64_t depth; /* at the end */
    uint64_t max_depth;
    uint64_t stay_ns;      /* depth summed over time */
    uint64_t full_ns;      /* at capacity, or with all workers busy; summed over instances */
    uint64_t mean_stay_ns; /* for each item put or got, whichever are more */
    double mean_depth;
    double full_share; /* of the process's recorded time, at most 1 */
    struct wh_growth growth;
    GArray *depths; /* struct wh_depth, by time; NULL without keep_timeline */
};

/*
 * The trace has a resource for each creation stack. Those that share a kind, a name and a creation
 * line are folded into one, and a finished model points only at these. Instance ids are unchanged.
 */
struct wh_resource {
    struct wh_process *process;
    uint32_t id;
    enum wh_kind kind;
    enum wh_category category;
    const char *name;  /* as the program knows it; may be empty */
    const char *label; /* for people: the name, or else the type and site; never empty */
    const char *type;
    const struct wh_stack *site;
    const struct wh_stack *site_frame; /* the frame of `site` that people know it by */
    const struct wh_function *storage;
    uint32_t capacity;
    uint64_t instances;
    bool waits_only, adopted;
    /* Of a lock on a file: the process that the kernel last named to a waiter, or NULL. */
    const struct wh_thread *taker; /* a stand-in */
    bool had_other_takers;

    struct wh_usage total[WH_OPS];
    uint64_t contentions, wait_ns; /* by `acquire` for a lock, else by every op */
    uint64_t unattributed_ns; /* the part of total[WH_OP_ACQUIRE].wait_ns with no known holder */
    struct wh_histogram histograms[WH_COUNT_OF(measure)];
    struct wh_queue_totals queue;
    struct wh_series wait_series; /* of waits to acquire or to put */

    /* All longest first. */
    GPtrArray *usages; /* struct wh_usage */
    GPtrArray *waits;  /* struct wh_tally of waits that ended: actor, op, stack */
    /*
     * struct wh_tally of the same waits: actor (the waker, or NULL), stack, waiter (NULL in a
     * crowd), waiter_stack, op, gave_up
     */
    GPtrArray *hand_offs;
    /* struct wh_tally: actor (the holder), waiter, stack, cause. Never more than was waited. */
    GPtrArray *blames;
    /* struct wh_tally: actor (the holder), op, stack, cause, state, activity, waits_for */
    GPtrArray *blame_samples;
    /* The same by `wait` and `start`: of a Condition's borrowers, and of the workers of a queue */
    GPtrArray *user_samples;
    GArray *worst_waits; /* struct wh_example: the worst of each op */
    GArray *worst_holds; /* struct wh_example: the worst of each cause, by caused_ns */

    GPtrArray *known_waits; /* the struct wh_example of its waits in the history, in no order */

    /*
     * Where processes share its objects, a whole adds up the resources that they have for them, and
     * blames across them. It is in no list, and its process is the one that waited most.
     */
    struct wh_resource *whole; /* or NULL */
    GPtrArray *members;        /* struct wh_resource; NULL unless it is a whole */
};

/* NULL for NULL. */
static inline const struct wh_resource *wh_whole_of(const struct wh_resource *resource)
{
    return resource && resource->whole ? resource->whole : resource;
}

/* Whether it is that resource, or a member of it. */
static inline bool wh_is_within(const struct wh_resource *resource, const struct wh_resource *other)
{
    return resource == other || wh_whole_of(resource) == other;
}

static inline bool wh_has(const struct wh_resource *resource, unsigned traits)
{
    return wh_kind_has(resource->kind, traits);
}

/* The op by which it is taken or awaited. */
static inline enum wh_op wh_take_op(const struct wh_resource *resource)
{
    return wh_kind_row(resource->kind).take;
}

/* The op by which one waits to borrow or for an item. A lock does that only by its Condition. */
static inline enum wh_op wh_borrow_op(const struct wh_resource *resource)
{
    return resource->category == WH_CATEGORY_LOCK ? WH_OP_WAIT : wh_take_op(resource);
}

static inline enum wh_state wh_state_of_wait(const struct wh_resource *resource, enum wh_op op)
{
    return resource->category == WH_CATEGORY_LOCK && op == WH_OP_ACQUIRE ? WH_LOCK_WAIT
           : op == WH_OP_GET || op == WH_OP_PUT                          ? WH_QUEUE_WAIT
                                                                         : WH_SYNC_WAIT;
}

/* The list that has the samples of whom others waited for by `op`. */
static inline GPtrArray *wh_samples_for(const struct wh_resource *resource, enum wh_op op)
{
    return op == WH_OP_WAIT || op == WH_OP_START ? resource->user_samples : resource->blame_samples;
}

/* It lends slots and not items, as a semaphore does. */
static inline bool wh_has_slots(const struct wh_resource *resource)
{
    return wh_has(resource, WH_MAY_LEND) && wh_take_op(resource) == WH_OP_ACQUIRE;
}

/* It stands for the result of a task, and not for the end of a thread. */
static inline bool wh_is_result(const struct wh_resource *resource)
{
    return wh_has(resource, WH_AWAITS_WORK) && wh_take_op(resource) != WH_OP_JOIN;
}

static inline bool wh_is_gil(const struct wh_resource *resource)
{
    return resource->category == WH_CATEGORY_GIL && !wh_has(resource, WH_IS_PAUSE);
}

/* NULL if the actor had no such dealings. */
const struct wh_usage *wh_usage_by(const struct wh_resource *resource, const struct wh_actor *actor,
                                   enum wh_op op);
/* True for a queue, semaphore or Condition whose takers mostly give back what they took. */
bool wh_lends(const struct wh_resource *resource);
/* True for a Lock that is mostly released by another actor than took it. */
bool wh_is_signal(const struct wh_resource *resource);

int wh_resource_compare(const void *a, const void *b); /* for a GPtrArray, worst first */
/* For a GPtrArray: first those in which producers and items waited longest. */
int wh_queue_compare(const void *a, const void *b);

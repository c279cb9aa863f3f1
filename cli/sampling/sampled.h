/*
 * What the looks at one process have shown so far, in the trace's terms.
 *
 * A look stands for the time since the one before. A wait, a system call or a hold goes on from one
 * look to the next only if nothing shows that it was broken off, and a thread's wait only if that
 * thread has not run. So a wait that lasts in the trace did last, and so did a cycle of them.
 */
#pragma once

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"
#include "cli/sampling/sink.h"
#include "outside/outside.h"
#include "probes/traits.h"
#include "tracer/recorder/quota.h"

/* The stack that most looks have seen, if there is one. */
struct wh_majority {
    const struct wh_seen_stack *stack;
    uint32_t votes;
};

static inline void wh_vote(struct wh_majority *majority, const struct wh_seen_stack *stack)
{
    if (!majority->votes)
        majority->stack = stack;
    majority->votes += majority->stack == stack ? 1 : -1U;
}

struct wh_sampled_resource {
    struct wh_resource_event event;
    const struct wh_seen_stack *site;
    bool is_defined; /* as it is now, since the last full keyframe */
};

struct wh_sampled_instance {
    enum wh_kind kind; /* with `address`, the key */
    uint64_t address;
    uint32_t id;
    struct wh_sampled_resource *resource;
    struct wh_shared_event shared; /* its inode is 0 unless it crosses processes */
    uint64_t seen_ns;
    bool holder_has_ended;
    uint32_t depth;
    GPtrArray *holds; /* struct wh_sampled_hold */
};

struct wh_sampled_wait {
    struct wh_sampled_instance *instance; /* NULL for none */
    struct wh_sampled_instance *executor;
    enum wh_op op;
    enum wh_state state;
    bool timed;
    uint64_t start_ns;
    uint64_t
        time_ns; /* that its looks stand for, which can be more than it is known to have taken */
    const struct wh_seen_stack *stack;
    uint32_t holder;     /* at the last look that knew one */
    bool holder_is_sure; /* the wait and that hold were seen at one instant */
};

struct wh_sampled_hold {
    struct wh_sampled_instance *instance;
    struct wh_sampled_actor *holder;
    const struct wh_seen_stack *stack;
    bool inferred, in_with;
    enum wh_cause cause;
    uint64_t start_ns, seen_ns, caused_ns;
    struct wh_majority running;
};

struct wh_sampled_usage {
    struct wh_usage_event event;
    struct wh_sampled_resource *resource;
    bool has_changed;
};

/* The tasks of one name on one thread. */
struct wh_sampled_role {
    struct wh_role_event event;
    struct wh_role_tally_event tally; /* since the last keyframe */
    GPtrArray *spare;                 /* its struct wh_sampled_actor that have no task */
    bool is_defined;
};

/* An event loop, and the callback that it was last seen in. */
struct wh_sampled_loop {
    struct wh_loop_event event;        /* its id is 0 until the thread is seen to run one */
    const struct wh_seen_stack *poll;  /* NULL until it is seen there */
    const struct wh_seen_stack *home;  /* that, or else any stack of the loop's own */
    uint64_t turns;                    /* that were seen */
    struct wh_callback_event callback; /* its `start_ns` is 0 for none */
    const struct wh_seen_stack *base;
    struct wh_majority running;
    uint64_t identity; /* the reader's `callback` */
    uint64_t sure_ns;  /* from its first look to its last */
};

struct wh_sampled_actor {
    uint32_t id;
    const char *name;
    uint64_t seen_ns;
    bool has_run; /* since the look before; of a task, false if nothing shows that it has */
    bool is_steady, is_defined;
    bool is_stirred; /* it cannot be called `still` in the next keyframe */
    const struct wh_seen_stack *stack;
    enum wh_state state;
    enum wh_activity activity;
    struct wh_sampled_wait wait;
    GArray *usages; /* struct wh_sampled_usage */

    /* Only of a task. */
    struct wh_sampled_role *role;
    struct wh_sampled_actor *thread;
    struct wh_task_event task;
    uint64_t future;

    /* Only of a thread. */
    struct wh_thread_event definition;
    struct wh_thread_totals_event totals;
    uint64_t lacked_core_ns;        /* since the look before */
    uint32_t running_role;          /* whose task it runs, if that is known */
    guint sample;                   /* the place of its last among the tallies, from 1 */
    struct wh_live_syscall syscall; /* `start_ns` is 0 for none */
    const struct wh_seen_stack *syscall_stack;
    struct wh_sampled_loop loop;
    GPtrArray *roles; /* struct wh_sampled_role */
};

/* Totals, of which a `load` event gives the growth. */
struct wh_sampled_load {
    uint64_t at_ns, cpu_ns, busy_ns;
    struct wh_quota quota;
};

typedef struct wh_sampled {
    struct wh_outside *outside;
    const struct wh_sink *sink;
    struct wh_origin origin;
    struct wh_process_event process;
    GPtrArray *argv;
    uint32_t last_id, keyframes;

    uint64_t before_ns, now_ns; /* of the last two looks */
    uint64_t thorough_ns;       /* of the last thorough one */
    uint64_t told_ns, full_ns; /* of the looks that the last keyframe, and full keyframe, told of */
    uint64_t looks, first_ns;
    uint32_t cuts; /* how many thorough looks in a row have been cut short */
    uint64_t gil_switches, stopped_since_ns;
    struct wh_sampled_load load;
    bool has_gil, gil_has_switched, was_cut, has_roles;

    GPtrArray *actors;           /* struct wh_sampled_actor; a thread comes before its tasks */
    GHashTable *threads, *tasks; /* those, by tid and by address */
    GHashTable *instances, *resources;
    GPtrArray *holds;
    uint32_t ghost; /* stands for any thread that is gone, and left a lock held */

    /* For the next keyframe. */
    GArray *tallies, *examples; /* struct wh_event */
    GHashTable *tally_rows;     /* places in `tallies`, by key */
    GStringChunk *texts;
    GHashTable *defined_stacks, *defined_functions; /* since the last full keyframe */
    GHashTable *named_stacks;                       /* since the last keyframe */
} wh_sampled;

#define WH_EVENT_OF(name, ...) (&(struct wh_event){WH_EVENT_##name, .name = {__VA_ARGS__}})

/* Adds a count and a time to the tally that has these other fields. */
#define WH_TALLY(sampled, name, more, more_ns, ...)                                               \
    do {                                                                                          \
        struct wh_##name##_event *row = &wh_tally(sampled, WH_EVENT_OF(name, __VA_ARGS__))->name; \
        row->count += (more);                                                                     \
        row->time_ns += (more_ns);                                                                \
    } while (0)

/* sampled.c */

/* Takes `outside`. `parent` may be NULL. */
struct wh_sampled *wh_sampled_new(struct wh_outside *outside, const struct wh_sampled *parent,
                                  bool verbatim, const struct wh_sink *sink);
void wh_sampled_free(struct wh_sampled *sampled);
/* Reads again what /proc tells of the process as a whole. Returns its load since the last time. */
struct wh_load_event wh_sampled_refresh(struct wh_sampled *sampled);

/* records.c */

/* These give the id, and have the next keyframe define it. */
uint32_t wh_stack_id(struct wh_sampled *sampled, const struct wh_seen_stack *stack);
struct wh_event *wh_tally(struct wh_sampled *sampled, const struct wh_event *key);
void wh_add_example(struct wh_sampled *sampled, const struct wh_event *example,
                    uint64_t duration_ns);
/* `site` is where it is used. */
struct wh_sampled_instance *wh_instance_of(struct wh_sampled *sampled,
                                           const struct wh_seen_instance *seen,
                                           const struct wh_seen_stack *site);
/* Or what stops the world, where there is no GIL. */
struct wh_sampled_instance *wh_gil_of(struct wh_sampled *sampled);
struct wh_usage_event *wh_usage_of(struct wh_sampled_actor *actor,
                                   const struct wh_sampled_instance *instance, enum wh_op op);
void wh_records_init(struct wh_sampled *sampled);
void wh_forget_instances(struct wh_sampled *sampled);

static inline uint32_t wh_resource_id(const struct wh_sampled_instance *instance)
{
    return instance ? instance->resource->event.resource : 0;
}

/*
 * When something is taken to have begun that this look is the first to see. Where looks are rare,
 * one stands for much time, but is no evidence that any one wait took that long.
 */
static inline uint64_t wh_start_after(const struct wh_sampled *sampled, uint64_t from_ns)
{
    return MAX(from_ns, wh_minus(sampled->now_ns, 15 * WH_MILLISECOND_NS));
}

/* actors.c */

void wh_sampled_take(struct wh_sampled *sampled, const struct wh_look *look,
                     enum wh_thoroughness thoroughness);
/* NULL if it is not followed. */
struct wh_sampled_actor *wh_actor_of(const struct wh_sampled *sampled,
                                     const struct wh_seen_actor *seen);
void wh_actor_free(void *actor);
struct wh_event wh_syscall_event_of(struct wh_sampled *sampled,
                                    const struct wh_sampled_actor *thread, uint32_t index,
                                    uint64_t end_ns);

/* holds.c */

void wh_follow_holds(struct wh_sampled *sampled, const struct wh_look *look,
                     enum wh_thoroughness thoroughness);
/* Charges those who hold what the actors of this look wait for. */
void wh_charge_holders(struct wh_sampled *sampled, uint64_t tasks_from_ns);
bool wh_is_loan(const struct wh_sampled_hold *hold);
/* The one hold that keeps the wait from ending, or NULL. */
struct wh_sampled_hold *wh_hold_in_way(const struct wh_sampled_wait *wait);

/* Tallies the work that waits for busy executors. */
void wh_charge_workers(struct wh_sampled *sampled);

/* loops.c */

void wh_follow_loop(struct wh_sampled *sampled, struct wh_sampled_actor *thread,
                    const struct wh_seen_actor *seen);
/* Appends the loop's events to a keyframe's. */
void wh_tell_of_loop(struct wh_sampled *sampled, struct wh_sampled_actor *thread, GArray *events);

/* keyframe.c */

struct wh_keyframe_plan {
    bool full, is_last, with_positions;
    enum wh_reason reason;
    const GArray *survey; /* struct wh_event; or NULL */
};

void wh_sampled_tell(struct wh_sampled *sampled, struct wh_keyframe_plan plan);

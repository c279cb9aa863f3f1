/*
 * A finished recording: its processes, and who waited for whom in each.
 *
 * All figures cover the recording only. Times (`start_ns`, `end_ns`, `at_ns`) count from its
 * start. Text is never NULL, and is as the program gave it: outputs escape it. Arrays are never
 * NULL unless they say so. An unknown actor, resource or stack is NULL. A window is a recording
 * that starts at its first edge.
 */
#pragma once

#include "analysis/model/c_stacks.h"
#include "analysis/model/calls.h"
#include "analysis/model/harness.h"
#include "analysis/model/history.h"
#include "analysis/model/lap.h"
#include "analysis/model/load.h"
#include "analysis/model/loop.h"
#include "analysis/model/moment.h"
#include "analysis/model/numbers.h"
#include "analysis/model/request.h"
#include "analysis/model/resource.h"
#include "analysis/model/stack.h"
#include "analysis/model/thread.h"
#include "analysis/model/timer.h"
#include "analysis/model/window.h"

struct wh_analysis_options {
    bool stopped_early; /* the program outlived the recording, so a missing end is no news */
    bool keep_timeline; /* keep every example, state mix and queue depth; memory grows with time */
    bool verbatim; /* keep whole command lines, and the strings and comments of quoted source */
    bool native;   /* profiles and timelines have C frames among the Python ones */
    bool is_dump;  /* it is of the moment in which a process was watched */
    struct wh_window window;
    const struct wh_harness *harness; /* or NULL */
};

enum wh_ending {
    WH_ENDING_UNSEEN, /* killed, or still running when the recording stopped */
    WH_ENDING_EXIT,
    WH_ENDING_EXEC,
};

/* `actor` took the last of these locks while it held the others. */
struct wh_lock_order {
    struct wh_actor *actor;
    const char *episode; /* the test, or the like, in which it did; or NULL */
    uint32_t length;
    struct wh_lock_step {
        struct wh_resource *resource;
        uint32_t instance;
        const struct wh_stack *stack;
    } steps[];
};

/* The wait that one actor caused another on one resource. */
struct wh_blockage {
    struct wh_resource *resource;
    struct wh_actor *holder;
    struct wh_actor *waiter; /* NULL for waiters beyond the tracer's limit */
    uint64_t time_ns;
    const struct wh_stack *stack; /* where the holder acquired, for the largest part */
    /* How the holder spent its contended holds of this resource. Sampled; all 0 if unknown. */
    double doing[WH_COUNT_OF(activity)];
};

GHashTable *wh_blockage_set_new(void);                 /* a set, by resource, holder and waiter */
int wh_blockage_compare(const void *a, const void *b); /* for a GPtrArray, longest first */

struct wh_gc_total {
    uint64_t count, time_ns, longest_ns;
};

/* What one process knows a shared object as. */
struct wh_copy {
    struct wh_resource *resource;
    uint32_t instance;
};

struct wh_shared {
    GArray *copies; /* struct wh_copy */
    bool is_signal; /* a process has released it that did not hold it */
    bool is_cut;    /* more processes have it than are listed */
};

/* One process image: an `exec` starts another with the same pid. */
struct wh_process {
    struct wh_recording *recording;
    uint32_t index; /* in the recording's `processes` */
    uint32_t id, pid, parent_pid;
    GPtrArray *argv;  /* char */
    const char *name; /* multiprocessing's; may be empty */
    const char *host, *directory, *python;
    const char *root;  /* what its paths start from, if it has files of its own; else empty */
    bool from_outside; /* it was sampled, so its times are estimates and its counts too low */
    bool is_stand_in;  /* it is not traced, and has only pids, a host and one thread's name */
    bool free_threaded, catches_term;
    uint32_t cpus, sample_hz;
    uint64_t switch_interval_ns, tracer_cpu_ns;
    uint64_t start_ns, end_ns;
    uint64_t heard_ns;   /* its last sign of life, which can be a keyframe that was put off */
    int64_t launched_ns; /* since 1970, and maybe long before the recording; 0 if unknown */
    enum wh_ending ending;
    enum wh_obstacle obstacle; /* what made the tracer go quiet before the end */
    uint64_t lost_events;
    uint64_t missed[WH_COUNT_OF(limit)]; /* what the tracer dropped at each of its limits */

    bool forked;
    struct wh_process *forked_from; /* NULL if the parent is not in the recording */
    struct wh_thread *fork_thread;  /* as this process defined it */
    const struct wh_stack *fork_stack;

    GPtrArray *threads;     /* struct wh_thread that lived during the recording, oldest first */
    GPtrArray *roles;       /* struct wh_role, oldest first; some lived only before a window */
    GPtrArray *resources;   /* struct wh_resource of every kind, folded, longest wait first */
    GPtrArray *blockages;   /* struct wh_blockage, longest first */
    GPtrArray *samples;     /* struct wh_tally: actor, stack, state; longest first */
    GPtrArray *lock_orders; /* struct wh_lock_order, without repeats */
    GPtrArray *moments;     /* struct wh_moment, oldest first */
    GArray *positions;      /* struct wh_position; empty but in a dump */
    GArray *worst_gcs;      /* struct wh_example, longest first */
    GArray *timeline;       /* struct wh_example, by start; empty without keep_timeline */

    GPtrArray *loops; /* struct wh_loop, the longest deaf first */

    GPtrArray *syscalls;     /* each struct wh_syscall that it names */
    GArray *syscall_tallies; /* struct wh_syscall_tally; a key can come again */

    GHashTable *shared;    /* from an instance to its struct wh_shared */
    GArray *process_calls; /* struct wh_process_call, the latest ones, oldest first */

    struct wh_c_stacks native;
    struct wh_history history;
    GArray *services;                /* struct wh_service, by actor and time */
    GArray *laps;                    /* struct wh_actor_lap, by actor, resource, op and time */
    bool lacks_laps;                 /* there were too many to keep */
    struct wh_dropped_event dropped; /* examples that the tracer left out */

    struct wh_counting counting;
    GArray *timed; /* struct wh_timed, likewise */

    struct wh_load load;

    struct wh_cost_series series;
    uint64_t series_keyframe; /* the latest that any series has */

    struct wh_gc_total gc;
    uint64_t time_ns[WH_STATES], cpu_ns, core_wait_ns; /* summed over threads */
    uint64_t gil_takes, gil_forced;
    uint32_t gils; /* 0 where the GIL is disabled, more than 1 with isolated interpreters */

    GHashTable *thread_ids, *function_ids, *stack_ids; /* all that it names, which these own */
    GHashTable *task_ids; /* the struct wh_actor of each role, and those that it has */
};

/* Whether its holds are in the trace, at least while somebody waits. */
static inline bool wh_sees_holds(const struct wh_resource *resource)
{
    return !resource->waits_only || resource->process->from_outside;
}

/* Sampling sees an executor's depth at every look, but another queue's only while it is awaited. */
static inline bool wh_sees_depth(const struct wh_resource *queue)
{
    return !queue->waits_only || (queue->process->from_outside && wh_has(queue, WH_HAS_WORKERS));
}

/* Something that the reader of a report must know about its completeness. */
struct wh_notice {
    const char *kind;                 /* stable, for scripts */
    const struct wh_process *process; /* NULL if it is about the trace */
    uint64_t count;
    const char *message;
};

struct wh_recording {
    struct wh_analysis_options options;
    int64_t epoch_ns; /* its start, since 1970 */
    uint64_t duration_ns;
    uint64_t skipped_ns; /* from the start of the whole recording to that of this window */
    uint64_t events, lost_events;
    bool partial;         /* events are missing, so figures may be too low */
    bool estimated;       /* some process was sampled from outside */
    uint32_t hosts;       /* how many */
    uint64_t threads;     /* likewise */
    GPtrArray *processes; /* struct wh_process, oldest first */
    GPtrArray *resources; /* every process's struct wh_resource that was used, longest wait first */
    GPtrArray *timers;    /* struct wh_timer: functions as chosen, then spans, longest first */
    GArray *notices;      /* struct wh_notice */

    GPtrArray *shared, *wholes, *stand_ins; /* struct wh_shared, wh_resource and wh_process */

    struct wh_requests requests;

    GStringChunk *strings;
    GHashTable *sources; /* the source files read so far */
};

/* What was open when the process's recording ended. */
static inline const struct wh_moment *wh_final_moment(const struct wh_process *process)
{
    return process->moments->pdata[process->moments->len - 1];
}

struct wh_recording *wh_recording_new(const struct wh_analysis_options *options);
void wh_recording_free(struct wh_recording *recording);

/* A sentence on which window this is, to be freed; NULL for a whole recording. */
char *wh_recording_describe_window(const struct wh_recording *recording);

/* These add an empty one, which is freed with the recording. */
struct wh_process *wh_process_add(struct wh_recording *recording);
struct wh_resource *wh_resource_add(struct wh_process *process);
struct wh_process *wh_stand_in_add(struct wh_recording *recording);
struct wh_resource *wh_whole_add(struct wh_process *process, GPtrArray *members); /* takes those */
struct wh_shared *wh_shared_add(struct wh_recording *recording);
struct wh_role *wh_role_add(struct wh_process *process);
/* The main thread, or the first task of a loop on that, if it is the only one of its name. */
bool wh_is_main(const struct wh_actor *actor);
struct wh_moment *wh_moment_add(struct wh_process *process);
struct wh_timer *wh_timer_add(struct wh_recording *recording);
void wh_notice_add(struct wh_recording *recording, struct wh_notice notice, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A copy of the text, likewise. Equal texts are one pointer, and NULL gives "". */
const char *wh_intern(struct wh_recording *recording, const char *text);

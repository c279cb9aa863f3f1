/* What one look at another process saw, as plain data. It has no values of variables. */
#pragma once

#include "probes/events.h"
#include "tracer/state/syscall.h"

#include <glib.h>
#include <sys/types.h>

/* Functions, stacks and all texts last as long as their process is open, and equal ones are one. */
struct wh_seen_function {
    uint32_t id; /* from 1 */
    uint32_t first_line;
    const char *name, *qualname, *file;
};

/* The innermost frame stands for the stack. NULL is no stack. */
struct wh_seen_stack {
    uint32_t id; /* from 1, and higher than its caller's */
    uint32_t line;
    const struct wh_seen_function *function;
    const struct wh_seen_stack *caller;
};

/* A lock, queue or the like that somebody waits for or holds. */
struct wh_seen_instance {
    enum wh_kind kind;
    uint64_t address; /* with `kind`, it tells one from another while they live */
    const char *name; /* what the program calls it, or NULL */
    const char *type; /* its class, or NULL */
    bool has_depth;
    uint32_t depth;    /* of a queue or an executor */
    uint32_t capacity; /* of those or a semaphore; 0 if unbounded or unknown */
    /* Of one that crosses processes, as in the `shared` event; else the inode is 0. */
    uint64_t device, inode, offset;
    pid_t holder_pid;      /* another process that the kernel says has it, or 0 */
    bool holder_has_ended; /* it names as its owner a thread that is not in this process */
};

struct wh_seen_wait {
    const struct wh_seen_instance *instance; /* NULL if the actor waits for none */
    enum wh_op op;
    enum wh_state state;
    bool timed;
    /* Of a future or a task that an executor is to run, or is running. */
    const struct wh_seen_instance *executor;
};

/* A thread, or a task on one. */
struct wh_seen_actor {
    const char *name; /* Python's, else the kernel's; of a task, its coroutine's */
    const struct wh_seen_stack *stack;
    struct wh_seen_wait wait;
    /*
     * It did not run from before anything was read until after all was. So the stacks, waits and
     * holds of all steady actors were true at one instant. Those of others may be torn.
     */
    bool is_steady;
    bool is_main; /* the main thread, or the task for which that runs its loop */

    /* Only of a task. */
    const struct wh_seen_actor *thread; /* its loop's, or NULL if no thread runs that */
    uint64_t task;                      /* its address; 0 for a thread */
    uint64_t future;                    /* the address of the one that it awaits, or 0 */
    enum wh_activity task_activity;     /* COMPUTE in a step, else SLEEP, IO, WAIT or UNKNOWN */

    /* Only of a thread. */
    pid_t tid, inner_tid; /* as the reader sees it, and as the process does */
    bool is_native;       /* the interpreter has no state for it */
    bool is_daemon;
    enum wh_state state; /* WH_GIL_HELD and WH_GIL_WAIT tell who has and who wants the GIL */
    uint64_t cpu_ns, core_wait_ns; /* since it began */
    const char *process_name;      /* multiprocessing's, on the main thread; or NULL */
    uint64_t callback; /* tells one callback of its asyncio loop from the next; 0 if unknown */
    /* `activity` is always set. The rest is, with `is_known`, for a call outside any wait. */
    struct wh_live_syscall syscall;
};

enum wh_evidence {
    WH_OWNER_READ,     /* the lock or the kernel names its owner */
    WH_OWNER_INFERRED, /* from the actor's frames, as from a `with` block that it is in */
};

/* Also a loan of a semaphore, and the work that a future, a join or a task's awaiter waits for. */
struct wh_seen_hold {
    const struct wh_seen_instance *instance;
    const struct wh_seen_actor *holder;
    const struct wh_seen_stack *stack; /* where it was acquired, or NULL if that is unknown */
    enum wh_evidence evidence;
    bool in_with;
};

typedef struct wh_look {
    uint64_t time_ns;     /* CLOCK_MONOTONIC */
    GPtrArray *threads;   /* struct wh_seen_actor, without those of a preloaded tracer */
    GPtrArray *tasks;     /* struct wh_seen_actor */
    GPtrArray *instances; /* struct wh_seen_instance */
    GArray *holds;        /* struct wh_seen_hold; an instance that has none has no known holder */
    bool has_gil;         /* false while a free-threaded build runs without it */
    const struct wh_seen_actor *gil_holder;
    uint64_t gil_switches, switch_interval_ns;
    bool is_in_greenlet; /* a thread is, so there are others, whose stacks are not seen */
    bool is_stopped;     /* by a signal or a debugger */
    bool is_steady;      /* every actor is */
    bool is_cut;         /* there were more threads, frames or tasks than are read */
} wh_look;

struct wh_look *wh_look_new(void);
void wh_look_free(struct wh_look *look);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_look, wh_look_free)

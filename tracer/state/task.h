/*
 * A task is any actor that is not a thread: it runs on one in steps, and is suspended between them.
 * An adapter knows it by a handle, and tells these functions what it does, from a safe point:
 *
 *     task = wh_task_find(handle) ?: wh_task_begin(self, handle);
 *     wh_task_name(self, task, name, NULL, now);     before its first step
 *     wh_task_resume(self, task, now);
 *     wh_task_suspend(self, task, suspension, now);  or wh_task_end()
 *     wh_task_wait(task, &awaited);                  if that is a wait for a resource
 *     wh_task_wake(task, wh_running_waker(self, stack, now));
 *
 * Most tasks only sleep and do I/O, and have just this small record. One gets an actor, and so an
 * id of its own, when it first waits for a resource, holds one, or wakes another. What it did
 * before is told then, from its latest stretches.
 */
#pragma once

#include "tracer/state/role.h"

enum {
    WH_MOST_TASKS = 131072,
    WH_TASK_STRETCHES = 4,
};

/* A suspension, or a run of them at one stack; or a long step, whose activity is `compute`. */
struct wh_task_stretch {
    uint64_t start_ns, end_ns;
    uint32_t stack;
    uint32_t resource; /* if it was a wait */
    enum wh_activity activity;
};

enum wh_wait_ending {
    WH_WAS_WOKEN,
    WH_TIMED_OUT,
    WH_WAS_CANCELLED,
};

struct wh_suspension {
    const void *awaited;       /* by which wh_task_awaiting() finds it; may be NULL */
    uint32_t stack;            /* may be 0 */
    enum wh_activity activity; /* `sleep` or `io`; else `wait`, or `unknown` if it only yields */
};

/* Written by the thread that it runs on, and read by the recorder meanwhile. */
struct wh_live_task {
    struct cds_hlist_node by_handle, by_awaited;
    const void *handle;
    struct wh_live_role *role;
    uint32_t serial; /* odd while the record is in use */
    uint32_t role_id;
    bool is_running, has_ended;
    bool is_unnamed; /* it must be named, or named again, before its next step */
    bool was_turned_away;
    struct wh_task_actor *actor;
    struct wh_live_task *outer; /* whose step this one runs within */
    struct wh_task_ref creator;
    /* It waits for the end of `joined`, or of every task that has it as `joiner` by that token. */
    struct wh_task_ref joined, joiner;
    uint32_t token, joiner_token;
    uint64_t start_ns;
    uint64_t since_ns; /* of its step or suspension, or when it ended */
    uint64_t told_ns;  /* up to when the trace has its stretches */
    struct wh_suspension suspension;
    struct wh_waker waker;
    uint64_t ran_ns;
    struct wh_serving serving;
    /* The adapter's. Only the sweep knows of them. */
    struct {
        const void *base;   /* the frame beyond its outermost */
        const void *object; /* in whose method it is suspended; only ever compared */
        uint32_t prefix;    /* the stack on which its own are put, or 0 */
        uint32_t lender;    /* the instance at which it was last woken, its resource, and when */
        uint32_t lender_resource;
        uint64_t lent_ns;
        uint32_t steps;
        uint8_t ending; /* that its wait is going to have */
        bool is_errand; /* it only does something for its joiner, who gets what it takes */
    } python;
    struct wh_live_thread *thread; /* of its latest step */
    uint8_t held_before;           /* that thread's `holding`, as the step began */
    uint8_t latest;                /* of the stretches */
    struct wh_task_stretch stretches[WH_TASK_STRETCHES];
};

extern struct wh_slab wh_tasks;

/* It has a record from here on, but no part in any total until it is named. NULL past the limit. */
struct wh_live_task *wh_task_begin(struct wh_live_thread *self, const void *handle);

/* The latest with this handle, or NULL. A thread's last few stay known after they have ended. */
struct wh_live_task *wh_task_find(const void *handle);

/* As wh_role_join(). One that holds or waits for something keeps its name, and stays unnamed. */
void wh_task_name(struct wh_live_thread *self, struct wh_live_task *task, const char *name,
                  const char *fallback, uint64_t now);

/* Ends its wait, if wh_task_stop_waiting() has not. Steps nest. */
void wh_task_resume(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now);
void wh_task_suspend(struct wh_live_thread *self, struct wh_live_task *task,
                     struct wh_suspension suspension, uint64_t now);

/* In its step, or in any thread once it can never run again. `self` may then be NULL. */
void wh_task_end(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now);

/* Passes its holds and loans on, as it is about to end. */
void wh_task_bequeath(struct wh_live_task *task, struct wh_live_task *heir, uint64_t now);

/* Gives it an actor if it has none. NULL past the limit: it then counts as its thread. */
struct wh_live_actor *wh_task_actor(struct wh_live_task *task);

/* Makes its present suspension a wait, from its start. Does nothing if it is one already. */
void wh_task_wait(struct wh_live_task *task, const struct wh_awaited *awaited);

/* One more of those that are suspended for this, which is not found again; or NULL. */
struct wh_live_task *wh_task_awaiting(const void *awaited);

/* Notes who lets it go on. Its wait lasts until it runs. */
static inline void wh_task_wake(struct wh_live_task *task, struct wh_waker waker)
{
    task->waker = waker;
}

/* Just before it is resumed. */
void wh_task_stop_waiting(struct wh_live_task *task, enum wh_wait_ending ending, uint64_t now);

/* That task as a waker, even if it has just ended; or its thread, if it can have no actor. */
struct wh_waker wh_task_waker(struct wh_live_thread *self, struct wh_live_task *task,
                              uint32_t stack, uint64_t now);

/* The same of the task that runs on this thread. With none, the thread. */
static inline struct wh_waker wh_running_waker(struct wh_live_thread *self, uint32_t stack,
                                               uint64_t now)
{
    return WH_UNLIKELY(self->tasks.running) ? wh_task_waker(self, self->tasks.running, stack, now)
                                            : (struct wh_waker){self->actor.id, stack, now};
}

/* Whoever takes or gives something on this thread now. */
static inline struct wh_live_actor *wh_running_actor(struct wh_live_thread *self)
{
    return (self->tasks.running ? wh_task_actor(self->tasks.running) : NULL) ?: &self->actor;
}

/* The id of the role whose task runs on that thread now, or 0. Any thread may ask, in any hook. */
static inline uint32_t wh_running_role(const struct wh_live_thread *thread)
{
    return WH_LOAD(thread->tasks.role);
}

static inline struct wh_task_ref wh_task_ref(struct wh_live_task *task)
{
    return task ? (struct wh_task_ref){wh_slab_number(&wh_tasks, task), task->serial}
                : (struct wh_task_ref){0};
}

/* NULL once it has ended. */
static inline struct wh_live_task *wh_task_of(struct wh_task_ref ref)
{
    bool is_known = ref.number && ref.number <= WH_LOAD(wh_tasks.used);
    struct wh_live_task *task = is_known ? wh_slab_record(&wh_tasks, ref.number) : NULL;
    return task && WH_LOAD(task->serial) == ref.serial && !task->has_ended ? task : NULL;
}

/* As a thread ends, and in a forked child. */
void wh_tasks_leave_thread(struct wh_live_thread *self);
void wh_tasks_forget(struct wh_live_thread *survivor);

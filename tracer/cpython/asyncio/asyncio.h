/*
 * asyncio's tasks, on any loop. All that is wrapped is in `_asyncio`: a task's steps, the iterator
 * by which it awaits a future, and the methods that finish one.
 *
 * Everything here runs at a safe point in a traced thread, and runs none of the program's code.
 */
#pragma once

#include "tracer/cpython/frames.h"
#include "tracer/cpython/wrap.h"
#include "tracer/state/stack.h"
#include "tracer/state/task.h"

/* types.c: `_asyncio`'s own functions, which no subclass can override. */

typedef PyObject *wh_py_getter(PyObject *object, void *closure);

struct wh_py_attribute_definition {
    const char *name;
    wh_py_getter *get;
    int (*set)(PyObject *object, PyObject *value, void *closure);
    const char *doc;
    void *closure;
};

extern struct wh_asyncio {
    const void *future_methods, *task_methods; /* the same in every interpreter */
    wh_py_method *done, *cancelled, *get_name;
    wh_py_getter *coroutine, *awaited, *callbacks, *loop;
    wh_py_getter *coroutine_delegate, *generator_delegate;
} wh_asyncio;

bool wh_asyncio_find(PyObject *future_type, PyObject *task_type);
bool wh_asyncio_is_future(const PyObject *object); /* as a task is, too */
bool wh_asyncio_is_task(const PyObject *object);
bool wh_asyncio_says(wh_py_method *question, PyObject *future);

/* One of the module's types that it does not export. Borrowed, or NULL. */
PyObject *wh_asyncio_hidden_type(PyObject *future_type, const char *name);

/* A new reference to the `__qualname__` of a coroutine, or NULL. */
PyObject *wh_asyncio_qualname(PyObject *coroutine);

/* A new reference to what a plain coroutine or generator is suspended in, or NULL. */
PyObject *wh_asyncio_delegate(PyObject *coroutine);

/* steps.c */

/* Gives a task that has not started its name, so that it can have an actor. */
void wh_asyncio_name(struct wh_live_thread *self, struct wh_live_task *task, PyObject *object);

/* The stack of the running task, without the loop's frames; or else that of the thread. */
uint32_t wh_asyncio_stack(struct wh_live_thread *self, unsigned most);

/* sites.c: what a stack's suspensions are for. */

enum wh_site {
    WH_SITE_NEW,
    WH_SITE_SLEEP,
    WH_SITE_IO,
    WH_SITE_JOIN,
    WH_SITE_ACQUIRE,
    WH_SITE_GET,
    WH_SITE_PUT,
    WH_SITE_QUEUE_JOIN,
    /* What the rest are for shows only in who ends them. */
    WH_SITE_UNTRIED,
    WH_SITE_HANDED,
    WH_SITE_FED,   /* by the loop, as I/O comes */
    WH_SITE_TIMED, /* by one of its timers */
};

enum wh_site wh_asyncio_site(uint32_t stack);
void wh_asyncio_learn(uint32_t stack, enum wh_site site);

/* The running task is about to be suspended until that future is done. */
void wh_asyncio_await(struct wh_live_thread *self, struct wh_live_task *task, PyObject *future);

/* Makes the suspension of a task a wait, once it proves to be one. Returns its instance or NULL. */
struct wh_instance *wh_asyncio_wait_after_all(struct wh_live_thread *self,
                                              struct wh_live_task *task);

/* Of the frame, at that stack, whose `self` is what the task waits for. */
uint32_t wh_asyncio_waiting_function(uint32_t stack);

/* futures.c */

void wh_asyncio_patch_futures(PyObject *future_type, PyObject *task_type);

/* What tasks that the running one is about to join have as their `joiner_token`. */
uint32_t wh_asyncio_token(const struct wh_live_task *task, const PyObject *group);

/* primitives.c: Lock, Semaphore and Queue. */

void wh_asyncio_watch_primitives(void);

/* Of one of the library's objects, which it registers if need be. NULL past the limit. */
struct wh_instance *wh_asyncio_instance(struct wh_live_thread *self, PyObject *object,
                                        enum wh_kind kind);

/* For a wait in the innermost frame, which is acquire(). */
struct wh_instance *wh_asyncio_acquired_instance(struct wh_live_thread *self, PyObject *object);

/* A task's wait for a semaphore has ended, and it is about to go on. */
void wh_asyncio_was_let_in(struct wh_live_task *task, struct wh_instance *semaphore, uint32_t stack,
                           uint64_t now);

/* lenders.c: any other object in whose methods tasks wait. */

struct wh_instance *wh_asyncio_object_instance(struct wh_live_thread *self, PyObject *object,
                                               uint32_t stack);

/* The same if it is known, without touching the object. */
struct wh_instance *wh_asyncio_known_object(struct wh_live_thread *self, const void *object,
                                            uint32_t stack);

/* Who stands behind `giver`, which wakes `waiter` there. Counts a return, if it is one. */
struct wh_live_task *wh_asyncio_give(struct wh_live_task *giver, struct wh_live_task *waiter,
                                     struct wh_instance *instance, uint32_t stack, uint64_t now);

/* The function that calls this frame, if it is an installed package's; or 0. */
uint32_t wh_asyncio_caller_in_package(const struct wh_frame *frame);

/* Whether that is the `self` of one of this thread's inner frames. */
bool wh_asyncio_is_within(const void *object);

/* crossings.c: between a loop and other threads. */

void wh_asyncio_patch_crossings(void);
void wh_asyncio_meet_loop(struct wh_live_thread *self, PyObject *loop);

/* Who called call_soon_threadsafe() for the callback that is running. Its actor is 0 if nobody. */
struct wh_waker wh_asyncio_caller_from_afar(const struct wh_live_thread *self);

/* In asyncio's _chain_future(), whose frame that is, as `future` gets a callback. */
void wh_asyncio_chain(struct wh_live_thread *self, struct wh_py_frame frame, PyObject *future);

/* The instance of the concurrent future whose result this one is to get, or NULL. */
struct wh_instance *wh_asyncio_source_of(const PyObject *future);
void wh_asyncio_unchain(const PyObject *future);

/* The id of the thread whose loop is to finish a concurrent future that is being made, or 0. */
uint32_t wh_asyncio_promiser(void);

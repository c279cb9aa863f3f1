/* Who finishes a future, and so wakes the tasks that await it. */
#include "tracer/base/clock.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"

enum {
    NOTE_BITS = 8,
    CALLBACK_FRAMES = 2,
    CALLBACK_ARGUMENTS = 3,
    FRAMES_TO_A_HANDLE = 8,
};

/* Who finished the latest futures that no task awaited. A callback may pass that on to another. */
static struct note {
    const PyObject *future;
    struct wh_waker waker;
} notes[1 << NOTE_BITS];

/* The task that the loop last woke on this thread, and the object in which it was suspended. */
static __thread struct {
    struct wh_task_ref task;
    const void *object;
} last_fed;

static void leave_note(const PyObject *future, struct wh_waker waker)
{
    struct note *note = &notes[wh_slot_of(future, NOTE_BITS)];
    WH_GUARD(note);
    *note = (struct note){future, waker};
}

/* Returns false if that is no future that has been seen to finish. */
static bool find_finisher(struct wh_live_thread *self, PyObject *object, struct wh_waker *waker)
{
    if (wh_asyncio_is_task(object)) {
        struct wh_live_task *task = wh_task_find(object);
        if (task && task->has_ended && task->thread == self)
            *waker = wh_task_waker(self, task, 0, task->since_ns);
        return wh_asyncio_says(wh_asyncio.done, object);
    }
    if (!wh_asyncio_is_future(object))
        return false;
    struct note *note = &notes[wh_slot_of(object, NOTE_BITS)];
    WH_GUARD(note);
    if (note->future == object)
        *waker = note->waker;
    return true;
}

/* gather(), wait() and task groups finish their own future in a callback that is given another. */
static bool find_cause(struct wh_live_thread *self, const PyObject *future, struct wh_waker *waker)
{
    WH_EACH_PY_FRAME (frame, CALLBACK_FRAMES) {
        for (size_t i = 0; i < CALLBACK_ARGUMENTS; i++) {
            PyObject *argument = wh_py_local(frame, i);
            if (wh_py_is(argument, WH_PY_IS_TUPLE) && wh_py_tuple_size(argument) == 1)
                argument = wh_py_tuple_items(argument)[0];
            if (argument != future && find_finisher(self, argument, waker))
                return true;
        }
    }
    return false;
}

static bool is_in_timer(void)
{
    WH_EACH_PY_FRAME (frame, FRAMES_TO_A_HANDLE) {
        WH_OWNED *handle = wh_py_function_is(frame, "_run") ? wh_py_self(frame) : NULL;
        if (handle)
            return strcmp(wh_py_type_name(wh_py_type(handle)), "TimerHandle") == 0;
    }
    return false;
}

static void wake_by_task(struct wh_live_thread *self, struct wh_live_task *waiter,
                         struct wh_live_task *giver)
{
    uint64_t now = wh_now();
    uint32_t stack =
        giver->is_running && wh_recording() ? wh_asyncio_stack(self, WH_FULL_STACK) : 0;
    wh_asyncio_learn(waiter->suspension.stack, WH_SITE_HANDED);
    struct wh_instance *instance = wh_asyncio_wait_after_all(self, waiter);
    if (instance && instance->kind == WH_KIND_TASK_OBJECT)
        giver = wh_asyncio_give(giver, waiter, instance, stack, now);
    /* One that another task has made to give something back stands for that one. */
    else if (instance && giver->python.is_errand && instance->resource->lends)
        giver = wh_task_of(giver->joiner) ?: giver;
    wh_task_wake(waiter, wh_task_waker(self, giver, stack, now));
}

/* A connection goes back to its pool in the very call that hands its user the last data. */
static struct wh_live_task *fed_in_this_call(const struct wh_live_task *waiter)
{
    struct wh_live_task *fed = wh_task_of(last_fed.task);
    bool is_nested = fed && fed->python.object == last_fed.object && last_fed.object &&
                     waiter->python.object && last_fed.object != waiter->python.object &&
                     wh_asyncio_is_within(waiter->python.object) &&
                     wh_asyncio_is_within(last_fed.object);
    return is_nested ? fed : NULL;
}

WH_OUT_OF_LINE static void wake_by_callback(struct wh_live_thread *self,
                                            struct wh_live_task *waiter, const PyObject *future)
{
    uint32_t stack = waiter->suspension.stack;
    struct wh_waker waker = {0};
    bool has_cause = find_cause(self, future, &waker);
    if (waker.actor) {
        wh_asyncio_learn(stack, WH_SITE_HANDED);
        wh_asyncio_wait_after_all(self, waiter);
        wh_task_wake(waiter, waker);
        return;
    }
    struct wh_live_task *giver = fed_in_this_call(waiter);
    if (giver) {
        wake_by_task(self, waiter, giver);
        return;
    }
    const struct wh_wait *wait = waiter->actor ? &waiter->actor->actor.wait : NULL;
    const struct wh_live_resource *resource =
        wait && wait->start_ns ? wait->awaited.resource : NULL;
    if (resource && wh_resource_kind(resource) == WH_KIND_TASK) {
        if (!has_cause && !waiter->python.ending)
            waiter->python.ending = WH_TIMED_OUT;
    } else if (!resource || !resource->lends) {
        bool is_timed = is_in_timer();
        waiter->suspension.activity = is_timed ? WH_DOING_SLEEP : WH_DOING_IO;
        wh_asyncio_learn(stack, is_timed ? WH_SITE_TIMED : WH_SITE_FED);
    }
}

static void wake(struct wh_live_thread *self, struct wh_live_task *waiter, const PyObject *future)
{
    if (self->tasks.running) {
        wake_by_task(self, waiter, self->tasks.running);
        return;
    }
    struct wh_waker afar = wh_asyncio_caller_from_afar(self);
    if (afar.actor) {
        wh_asyncio_learn(waiter->suspension.stack, WH_SITE_HANDED);
        wh_asyncio_wait_after_all(self, waiter);
        wh_task_wake(waiter, afar);
        return;
    }
    if (waiter->suspension.activity == WH_DOING_WAIT)
        wake_by_callback(self, waiter, future);
    if (!waiter->waker.actor) {
        last_fed.task = wh_task_ref(waiter);
        last_fed.object = waiter->python.object;
    }
}

static void note_finisher(struct wh_live_thread *self, const PyObject *future)
{
    struct wh_waker waker = wh_asyncio_caller_from_afar(self);
    if (self->tasks.running && wh_recording())
        waker = wh_running_waker(self, wh_asyncio_stack(self, WH_FULL_STACK), wh_now());
    else if (!waker.actor && wh_recording())
        find_cause(self, future, &waker);
    leave_note(future, waker);
}

static PyObject *finish(PyObject *future, void *a, void *b, void *c, void *d,
                        const struct wh_py_wrapping *wrapping)
{
    PyObject *result = wrapping->original(future, a, b, c, d);
    struct wh_live_thread *self = wh_current_if_known();
    if (!result || !self || !self->python.loop)
        return result;
    wh_asyncio_unchain(future);
    bool was_awaited = false;
    for (struct wh_live_task *waiter; (waiter = wh_task_awaiting(future)); was_awaited = true)
        if (waiter->thread == self)
            wake(self, waiter, future);
    if (!was_awaited)
        note_finisher(self, future);
    return result;
}

/* Joins */

/* A group's tasks are those that it has made. Otherwise they are those of this step. */
uint32_t wh_asyncio_token(const struct wh_live_task *task, const PyObject *group)
{
    return (uint32_t)wh_mix(1, group ? (uintptr_t)group : task->python.steps) | 1;
}

/* wait() can go on without a task, if it has a timeout or wants only the first. */
static bool waits_for_all(struct wh_py_frame frame)
{
    WH_OWNED *timeout = wh_py_named_local(frame, "timeout");
    WH_OWNED *when = wh_py_named_local(frame, "return_when");
    return timeout == wh_py._Py_NoneStruct && wh_py_text_is(when, "ALL_COMPLETED");
}

static void note_join(struct wh_live_task *parent, struct wh_live_task *child,
                      struct wh_py_frame frame)
{
    bool is_gather = wh_py_function_is(frame, "gather") || wh_py_function_is(frame, "_gather");
    bool is_errand =
        !is_gather && (wh_py_function_is(frame, "wait_for") || wh_py_function_is(frame, "shield"));
    bool is_call =
        is_gather || is_errand || (wh_py_function_is(frame, "_wait") && waits_for_all(frame));
    WH_OWNED *group = is_call ? NULL : wh_py_self(frame);
    if (!is_call && (!group || child->joiner.number))
        return;
    child->joiner = wh_task_ref(parent);
    child->joiner_token = wh_asyncio_token(parent, group);
    child->python.is_errand = is_errand && !child->role;
}

static PyObject *add_callback(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *result = wh_py_proceed(call);
    struct wh_py_frame frame = result ? wh_py_innermost() : (struct wh_py_frame){0};
    if (wh_py_function_is(frame, "_chain_future")) {
        wh_asyncio_chain(self, frame, call->object);
    } else if (frame.address && self->tasks.running && wh_asyncio_is_task(call->object)) {
        struct wh_live_task *child = wh_task_find(call->object);
        if (child && !child->has_ended && child != self->tasks.running)
            note_join(self->tasks.running, child, frame);
    }
    return result;
}

void wh_asyncio_patch_futures(PyObject *future_type, PyObject *task_type)
{
    wh_py_wrap_hot_methods(future_type, "set_result set_exception", finish, NULL);
    wh_py_wrap_methods(future_type, "add_done_callback", add_callback);
    wh_py_wrap_methods(task_type, "add_done_callback", add_callback);
}

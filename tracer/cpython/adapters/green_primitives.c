/*
 * The locks, queues and events that a greenlet library has in C, known by the methods that they
 * share with the standard library's. A call announces its wait as a thread's does, and a switch
 * starts it. Under monkey-patching the standard library is built on these locks, so they go to the
 * handlers of _thread.lock, with the greenlet as the actor.
 */
#include "tracer/base/clock.h"
#include "tracer/cpython/adapters/condition.h"
#include "tracer/cpython/adapters/greenlet.h"
#include "tracer/cpython/adapters/lock.h"
#include "tracer/cpython/adapters/simple_queue.h"
#include "tracer/cpython/creation.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/sync.h"
#include "tracer/state/instance.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/usage.h"
#include "tracer/state/waking.h"

#include <string.h>

/* The addresses, past an object's own, at which those sleep who wait for room or for its end. */
enum {
    FOR_ROOM = 1,
    FOR_DONE,
};

/* Calls */

struct primitive_call {
    struct wh_green_call green; /* first, since the thread points at that */
    const struct wh_py_call *real;
    struct wh_live_task *task; /* NULL in the hub */
    struct wh_task_ref task_ref;
    const void *first_frame; /* the innermost that is no part of the primitive */
    PyObject *result;
    bool gives_truth; /* it says that it has acquired by returning at all */
    /* What a handler is shown. */
    struct wh_py_call shown;
    struct wh_py_wrapping wrapping;
    PyObject *arguments[2];
};

static void step_in(struct wh_live_thread *self, const struct primitive_call *call)
{
    struct wh_live_task *task = wh_task_of(call->task_ref);
    WH_INSIDE;
    self->acting = (task ? wh_task_actor(task) : NULL) ?: &self->actor;
    self->python.first_frame = call->first_frame;
}

static void step_out(struct wh_live_thread *self)
{
    self->acting = &self->actor;
    self->python.first_frame = NULL;
}

/* Whatever runs within the real call, or while it is suspended, is the thread's business again. */
static PyObject *proceed(PyObject *object, void *a, void *b, void *c, void *d)
{
    (void)object, (void)a, (void)b, (void)c, (void)d;
    struct wh_live_thread *self = wh_self;
    struct primitive_call *call = (struct primitive_call *)self->greenlets.call;
    step_out(self);
    call->result = wh_py_proceed(call->real);
    step_in(self, call);
    return call->result && call->gives_truth ? wh_py._Py_TrueStruct : call->result;
}

static bool is_number(const PyObject *value)
{
    return value && value != wh_py._Py_TrueStruct && value != wh_py._Py_FalseStruct &&
           (wh_py_is(value, WH_PY_IS_LONG) || !strcmp(wh_py_type_name(wh_py_type(value)), "float"));
}

/* A timeout is the only number among the arguments from `first` on. */
static bool has_timeout(const struct wh_py_call *call, size_t first)
{
    struct wh_py_arguments arguments = wh_py_arguments(call);
    for (size_t i = first; i < arguments.count; i++)
        if (is_number(arguments.items[i]))
            return true;
    return is_number(wh_py_keyword(call, "timeout"));
}

/* False within another such call, of which this one is a part. */
static bool begin(struct wh_live_thread *self, struct primitive_call *call,
                  const struct wh_py_call *real)
{
    if (self->greenlets.call || self->actor.intent.is_on || wh_py.PyErr_Occurred())
        return false;
    *call = (struct primitive_call){.green.sleeps_at = real->object, .real = real};
    call->task = wh_py_running_greenlet(self);
    call->task_ref = wh_task_ref(call->task);
    call->wrapping = (struct wh_py_wrapping){.original = proceed, .flags = WH_PY_FASTCALL};
    call->shown = (struct wh_py_call){&call->wrapping, real->object, {call->arguments}};
    self->greenlets.call = &call->green;
    return true;
}

static PyObject *end(struct wh_live_thread *self, const struct primitive_call *call)
{
    step_out(self);
    self->greenlets.call = NULL;
    return call->result;
}

/* An argument of the calling method that is a greenlet, as in a pool's add() and discard(). */
static PyObject *greenlet_in_hand(void)
{
    struct wh_py_frame frame = wh_py_innermost();
    PyObject *argument = wh_py_local(frame, 1);
    return wh_py_is_greenlet(argument) && wh_py_text_is(wh_py_local_name(frame, 0), "self")
               ? argument
               : NULL;
}

/* The hub only passes on that a greenlet has ended, or news whose source is unknown. */
static void wake(struct wh_live_thread *self, const struct primitive_call *call, size_t offset,
                 enum wh_signal signal)
{
    const char *address = (const char *)call->real->object + offset;
    if (!wh_may_wake(address) || !wh_wants_waker(address))
        return;
    struct wh_live_task *ended = call->task ? NULL : wh_task_find(greenlet_in_hand());
    uint32_t stack = call->task ? wh_py_own_stack(wh_py_thread_state(self), WH_FULL_STACK) : 0;
    WH_INSIDE;
    struct wh_live_task *waker = call->task ?: ended;
    wh_note_waker(address,
                  waker ? wh_task_waker(self, waker, stack, wh_now())
                        : (struct wh_waker){.at_ns = wh_now()},
                  signal);
}

/* What C gives for a member of its own, or -1. */
static long integer_member(PyObject *object, const char *name)
{
    WH_OWNED *key = wh_py_quietly(wh_py.PyUnicode_InternFromString(name));
    WH_OWNED *member = key ? wh_py_class_member(wh_py_type(object), key) : NULL;
    if (!member || strcmp(wh_py_type_name(wh_py_type(member)), "getset_descriptor") != 0)
        return -1;
    WH_OWNED *value = wh_py_quietly(wh_py.PyObject_GenericGetAttr(object, key));
    return wh_py_integer(value);
}

static struct wh_instance *enrol(struct wh_live_thread *self, PyObject *object, enum wh_kind kind,
                                 bool adopted)
{
    wh_instance_forget(&self->actor, object);
    return wh_py_register(self, object, kind, adopted);
}

static struct wh_instance *find(struct wh_live_thread *self, PyObject *object, enum wh_kind kind)
{
    struct wh_instance *instance =
        wh_instance_find(&self->actor, object, WH_BY_OBJECT) ?: enrol(self, object, kind, true);
    if (instance)
        wh_py_name_once(instance, object);
    return instance;
}

static void set_capacity(struct wh_instance *instance, long capacity)
{
    if (instance && capacity > 0 && !instance->resource->definition.capacity)
        instance->resource->definition.capacity = (uint32_t)wh_min(capacity, UINT32_MAX);
}

/* Locks and semaphores */

static struct wh_instance *enrol_semaphore(struct wh_live_thread *self, PyObject *object,
                                           long permits, bool adopted)
{
    struct wh_instance *instance = enrol(self, object, WH_KIND_SEMAPHORE, adopted);
    if (instance)
        instance->is_bare = true;
    set_capacity(instance, permits);
    return instance;
}

/* A semaphore of one is a lock. A subclass's own arguments say nothing. */
static PyObject *new_semaphore(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *object = wh_py_proceed(call);
    if (!object)
        return NULL;
    PyObject *value = wh_py_tuple_size(call->words[0]) ? wh_py_tuple_items(call->words[0])[0]
                      : call->words[1] ? wh_py.PyDict_GetItemString(call->words[1], "value")
                                       : NULL;
    WH_OWNED *init = value ? wh_py_named_member(wh_py_type(object), "__init__") : NULL;
    if (init && wh_py_type(init) == wh_py.PyFunction_Type)
        wh_instance_forget(&self->actor, object);
    else if (!value || wh_py_integer(value) == 1)
        enrol(self, object, WH_KIND_LOCK, false);
    else
        enrol_semaphore(self, object, wh_py_integer(value), false);
    return object;
}

static bool is_reentrant(const PyObject *object)
{
    const char *type = object ? wh_py_type_name(wh_py_type(object)) : "";
    return strlen(type) >= strlen("RLock") &&
           !strcmp(type + strlen(type) - strlen("RLock"), "RLock");
}

/* A subclass's methods in Python, and an RLock that is built on it, are parts of a lock. */
static PyObject *skip_own_frames(struct primitive_call *call, bool *saves)
{
    PyObject *outermost = call->real->object;
    struct wh_py_frame frame = wh_py_innermost();
    for (; frame.address; frame = wh_py_caller(frame)) {
        PyObject *first = wh_py_local(frame, 0);
        if (!wh_py_text_is(wh_py_local_name(frame, 0), "self") ||
            (first != call->real->object && !is_reentrant(first)) ||
            wh_py_function_is(frame, "_acquire_restore"))
            break;
        outermost = first;
        *saves |= wh_py_function_is(frame, "_release_save");
    }
    call->first_frame = frame.address;
    return outermost;
}

/* A permit that is taken for a greenlet about to start is that greenlet's, until it ends. */
static void take_permit(struct wh_live_thread *self, struct primitive_call *call,
                        struct wh_instance *semaphore, PyObject *borrower)
{
    wh_py_name_once(semaphore, call->real->object);
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    struct wh_awaited awaited = {semaphore->resource, semaphore, .stack = stack, WH_OP_ACQUIRE,
                                 WH_SYNC_WAIT};
    if (wh_py_proceed_awaiting(self, &call->shown, awaited).result != wh_py._Py_TrueStruct)
        return;
    struct wh_live_task *task = borrower ? wh_py_greenlet_task(self, borrower) : NULL;
    WH_INSIDE;
    struct wh_live_actor *actor = (task ? wh_task_actor(task) : NULL) ?: self->acting;
    struct wh_live_usage *usage = wh_usage(actor, semaphore->resource, WH_OP_ACQUIRE);
    usage->acquisitions++;
    wh_loan_take(actor, semaphore, usage, stack, borrower, wh_now());
}

static void show_arguments(struct primitive_call *call)
{
    struct wh_py_arguments given = wh_py_arguments(call->real);
    PyObject *blocking = given.count ? given.items[0] : wh_py_keyword(call->real, "blocking");
    bool only_tries =
        blocking == wh_py._Py_FalseStruct || (is_number(blocking) && !wh_py_integer(blocking));
    call->green.timed = has_timeout(call->real, 1);
    call->arguments[0] = only_tries ? wh_py._Py_FalseStruct : wh_py._Py_TrueStruct;
    call->arguments[1] = wh_py._Py_NoneStruct;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the count of a fast call
    call->shown.words[1] = (void *)(uintptr_t)(1 + call->green.timed);
}

static PyObject *acquire_as(struct wh_live_thread *self, const struct wh_py_call *real,
                            bool gives_truth)
{
    struct primitive_call call;
    if (!begin(self, &call, real))
        return wh_py_proceed(real);
    call.gives_truth = gives_truth;
    show_arguments(&call);
    PyObject *object = real->object, *outermost = skip_own_frames(&call, &(bool){false});
    step_in(self, &call);
    struct wh_instance *instance = wh_instance_find(&self->actor, object, WH_BY_OBJECT);
    PyObject *borrower = gives_truth ? NULL : greenlet_in_hand();
    borrower = borrower && wh_py_greenlet_is_unstarted(borrower) ? borrower : NULL;
    long permits =
        instance || self->python.fresh_lock == object ? 1 : integer_member(object, "counter");
    if (permits > 1 || (borrower && instance && !instance->is_bare && !instance->is_named))
        instance = enrol_semaphore(self, object, permits, true);
    if (instance && instance->is_bare) {
        take_permit(self, &call, instance, borrower);
        return end(self, &call);
    }
    if (instance && outermost != object && wh_instance_has(instance, WH_IS_HELD) &&
        !wh_py_library_of(wh_py_innermost()))
        wh_py_name_once(instance, outermost);
    wh_py_acquire_plain_lock(self, &call.shown);
    return end(self, &call);
}

static PyObject *acquire(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return acquire_as(self, call, false);
}

static PyObject *enter(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return acquire_as(self, call, true);
}

static PyObject *release(struct wh_live_thread *self, const struct wh_py_call *real)
{
    struct primitive_call call;
    if (!begin(self, &call, real))
        return wh_py_proceed(real);
    bool saves = false;
    skip_own_frames(&call, &saves);
    step_in(self, &call);
    wake(self, &call, 0, WH_RELEASES);
    struct wh_instance *instance = wh_instance_find(&self->actor, real->object, WH_BY_OBJECT);
    if (instance && instance->is_bare) {
        if (call.task)
            wh_loan_return(self->acting, instance, NULL, wh_now());
        wh_py_proceed(&call.shown);
        return end(self, &call);
    }
    /* A Condition asks an RLock whether it is held, and that does not reach the lock within. */
    if (saves && instance && wh_instance_has(instance, WH_IS_HELD))
        wh_py_condition_probed(self, instance);
    wh_py_release_plain_lock(self, &call.shown);
    return end(self, &call);
}

/* Queues */

static enum wh_kind kind_of_queue(const PyObject *queue)
{
    bool is_simple = strcmp(wh_py_type_name(wh_py_type(queue)), "SimpleQueue") == 0;
    return is_simple ? WH_KIND_SIMPLE_QUEUE : WH_KIND_QUEUE;
}

static struct wh_instance *find_queue(struct wh_live_thread *self, PyObject *object)
{
    struct wh_instance *queue = wh_instance_find(&self->actor, object, WH_BY_OBJECT);
    if (queue && queue->knows_order)
        return queue;
    queue = queue ?: enrol(self, object, kind_of_queue(object), true);
    if (queue) {
        const char *type = wh_py_type_name(wh_py_type(object));
        queue->knows_order = true;
        queue->fifo = !strstr(type, "Lifo") && !strstr(type, "Priority");
        if (!wh_instance_has(queue, WH_HAS_WORKERS)) {
            wh_py_name_once(queue, object);
            set_capacity(queue, integer_member(object, "maxsize"));
        }
    }
    return queue;
}

static PyObject *put(struct wh_live_thread *self, const struct wh_py_call *real)
{
    struct primitive_call call;
    if (!begin(self, &call, real))
        return wh_py_proceed(real);
    struct wh_py_arguments given = wh_py_arguments(real);
    PyObject *item = given.count ? given.items[0] : NULL;
    call.green.timed = has_timeout(real, 2);
    call.green.sleeps_at = (const char *)real->object + FOR_ROOM;
    step_in(self, &call);
    struct wh_instance *queue = find_queue(self, real->object);
    if (!queue) {
        wh_py_proceed(&call.shown);
        return end(self, &call);
    }
    wake(self, &call, 0, WH_RELEASES);
    struct wh_awaited awaited = {queue->resource, queue, .op = WH_OP_PUT, WH_QUEUE_WAIT};
    if (wh_py_proceed_awaiting(self, &call.shown, awaited).result)
        wh_py_put_item(self, queue, item, queue->fifo);
    return end(self, &call);
}

static PyObject *get(struct wh_live_thread *self, const struct wh_py_call *real)
{
    struct primitive_call call;
    if (!begin(self, &call, real))
        return wh_py_proceed(real);
    call.green.timed = real->wrapping->flags && has_timeout(real, 1);
    step_in(self, &call);
    find_queue(self, real->object);
    wake(self, &call, FOR_ROOM, WH_RELEASES);
    wh_py_get_item(self, &call.shown);
    return end(self, &call);
}

/* Events, results and joins */

static PyObject *wait_as(struct wh_live_thread *self, const struct wh_py_call *real,
                         enum wh_kind kind, size_t offset)
{
    struct primitive_call call;
    if (!begin(self, &call, real))
        return wh_py_proceed(real);
    call.green.timed = has_timeout(real, 0);
    call.green.sleeps_at = (const char *)real->object + offset;
    struct wh_instance *instance =
        offset ? find_queue(self, real->object) : find(self, real->object, kind);
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    wh_py_proceed_awaiting(
        self, &call.shown,
        offset && instance
            ? (struct wh_awaited){instance->resource, instance, .op = WH_OP_JOIN, WH_SYNC_WAIT}
            : wh_py_sync_wait(instance, stack, wh_py_marks(stack)));
    return end(self, &call);
}

static PyObject *wait_for_event(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return wait_as(self, call, WH_KIND_EVENT, 0);
}

static PyObject *wait_for_result(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return wait_as(self, call, WH_KIND_FUTURE, 0);
}

static PyObject *join_queue(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return wait_as(self, call, WH_KIND_QUEUE, FOR_DONE);
}

static PyObject *signal_at(struct wh_live_thread *self, const struct wh_py_call *real,
                           size_t offset, enum wh_signal signal)
{
    struct primitive_call call;
    if (!wh_may_wake((const char *)real->object + offset) || !begin(self, &call, real))
        return wh_py_proceed(real);
    wake(self, &call, offset, signal);
    end(self, &call);
    return wh_py_proceed(real);
}

static PyObject *set(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return signal_at(self, call, 0, WH_WAKES_ALL);
}

static PyObject *task_done(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return signal_at(self, call, FOR_DONE, WH_RELEASES);
}

static PyObject *join_these(struct wh_live_thread *self, const struct wh_py_call *real,
                            PyObject *greenlets, size_t first_option)
{
    struct primitive_call call;
    if (!begin(self, &call, real))
        return wh_py_proceed(real);
    call.green =
        (struct wh_green_call){.joins = greenlets, .timed = has_timeout(real, first_option)};
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_FULL_STACK);
    wh_py_proceed_awaiting(self, &call.shown,
                           (struct wh_awaited){wh_resource_waited_at(WH_KIND_TASK, stack),
                                               .stack = stack, WH_OP_JOIN, WH_SYNC_WAIT});
    return end(self, &call);
}

static PyObject *join(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return join_these(self, call, call->object, 0);
}

static PyObject *join_all(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_py_arguments given = wh_py_arguments(call);
    PyObject *type = given.count ? wh_py_type(given.items[0]) : NULL;
    return type == wh_py.PyList_Type || type == wh_py.PyTuple_Type
               ? join_these(self, call, given.items[0], 1)
               : wh_py_proceed(call);
}

/* Classes */

static PyObject *new_as(struct wh_live_thread *self, const struct wh_py_call *call,
                        enum wh_kind kind)
{
    PyObject *object = wh_py_proceed(call);
    if (object)
        enrol(self, object, kind == WH_KIND_QUEUE ? kind_of_queue(object) : kind, false);
    return object;
}

static PyObject *new_queue(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return new_as(self, call, WH_KIND_QUEUE);
}

static PyObject *new_event(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return new_as(self, call, WH_KIND_EVENT);
}

static PyObject *new_result(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return new_as(self, call, WH_KIND_FUTURE);
}

static bool has_members(PyObject *class, const char *first, const char *second)
{
    WH_OWNED *one = wh_py_named_member(class, first);
    WH_OWNED *other = wh_py_named_member(class, second);
    return one && other;
}

static void watch_life(PyObject *class, wh_py_handler *new_object)
{
    wh_py_wrap_slot(class, wh_py_layout.at.type_new, new_object);
    wh_py_watch_life(class, NULL);
}

static void patch_class(PyObject *class)
{
    if (has_members(class, "switch", "gr_frame")) {
        wh_py_wrap_members(class, "join get", join);
    } else if (has_members(class, "acquire", "counter")) {
        watch_life(class, new_semaphore);
        wh_py_wrap_members(class, "acquire", acquire);
        wh_py_wrap_members(class, "__enter__", enter);
        wh_py_wrap_members(class, "release __exit__", release);
    } else if (has_members(class, "get", "put")) {
        watch_life(class, new_queue);
        wh_py_wrap_members(class, "put put_nowait", put);
        wh_py_wrap_members(class, "get get_nowait", get);
        wh_py_wrap_members(class, "join", join_queue);
        wh_py_wrap_members(class, "task_done", task_done);
        /* tp_iternext is the member before tp_methods. */
        if (has_members(class, "__iter__", "__next__"))
            wh_py_wrap_slot(class, wh_py_layout.at.type_methods - (int)sizeof(void *), get);
    } else if (has_members(class, "wait", "set")) {
        bool has_result = has_members(class, "get", "set_exception");
        watch_life(class, has_result ? new_result : new_event);
        wh_py_wrap_members(class, "wait get result", has_result ? wait_for_result : wait_for_event);
        wh_py_wrap_members(class, "set set_result set_exception", set);
    }
}

void wh_py_patch_green_primitives(PyObject *module)
{
    char name[256];
    if (!WH_LOAD(wh_py.has_greenlets) ||
        !wh_py_read_text(NULL, wh_py_module_member(module, "__name__"), name, sizeof name) ||
        !wh_py_package_has_greenlets(name))
        return;
    PyObject *member;
    size_t length = strlen(name);
    for (ssize_t at = 0; wh_py.PyDict_Next(wh_py.PyModule_GetDict(module), &at, NULL, &member);) {
        const char *type =
            wh_py_is(member, WH_PY_IS_TYPE) ? WH_PY_FIELD(char *, member, type_name) : "";
        if (strncmp(type, name, length) == 0 && type[length] == '.')
            patch_class(member);
    }
    wh_py_wrap_functions(module, "joinall", join_all);
}

/*
 * asyncio's Lock, Semaphore and Queue. They are plain Python, and call nothing unless they must
 * wait. So one or two private attributes of each get a descriptor, which keeps the value where it
 * always was and sees it change.
 */
#include "tracer/base/clock.h"
#include "tracer/cpython/adapter.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/creation.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/text.h"
#include "tracer/state/usage.h"

enum {
    MAKING_FRAMES = 3
};

struct watched {
    const char *module, *class;
    struct wh_py_attribute_definition definition;
    /* Before the value is set, and after it has been read. Either may be NULL. */
    void (*changing)(struct wh_live_thread *self, PyObject *object, PyObject *old, PyObject *new);
    void (*read)(struct wh_live_thread *self, PyObject *object);
    PyObject *key;
};

/* From 3.11.1 release() takes the permit for the task that it wakes. */
static bool wakers_take;

/* Instances */

static void forget(PyObject *object)
{
    if (wh_current_if_known())
        wh_instance_forget(&wh_self->actor, object);
}

/* A class's own tp_dealloc cannot be wrapped: it looks for itself among the bases. */
static void watch_end(PyObject *type)
{
    void *finalize = WH_PY_FIELD(void *, type, type_finalize);
    if (!finalize)
        WH_STORE(WH_PY_FIELD(void *, type, type_finalize), forget);
    else if (finalize != forget)
        wh_py_wrap_slot(type, wh_py_layout.at.type_finalize, wh_py_forget_object);
}

static struct wh_instance *add(struct wh_live_thread *self, PyObject *object, enum wh_kind kind,
                               long capacity, bool adopted)
{
    if (!wh_py_is(object, WH_PY_IS_CLASS))
        return NULL;
    PyObject *type = wh_py_type(object);
    struct wh_resource_event definition = {.kind = kind,
                                           .site = wh_asyncio_stack(self, WH_SHORT_STACK),
                                           .capacity = wh_py_as_capacity(capacity),
                                           .waits_only = kind == WH_KIND_TASK_EVENT,
                                           .adopted = adopted};
    uint64_t key = wh_mix(wh_mix(wh_resource_key(kind, definition.site), (uintptr_t)type),
                          2ULL * definition.capacity + adopted);
    /* One line can make two. */
    WH_EACH_PY_FRAME (frame, MAKING_FRAMES)
        key = wh_mix(key, (uint32_t)wh_py_position(NULL, frame.address).offset);
    struct wh_live_resource *resource = wh_resource_find(key);
    if (!resource) {
        definition.type = wh_text(wh_py_type_name(type));
        resource = definition.site ? wh_resource_get(key, &definition) : wh_resource_others(kind);
        wh_py_note_birth(resource);
    }
    watch_end(type);
    wh_instance_forget(&self->actor, object);
    return wh_instance_add(&self->actor, object, WH_BY_OBJECT, resource);
}

static long stored_integer(PyObject *object, const char *name)
{
    WH_OWNED *attributes = wh_py_quietly(wh_py.PyObject_GenericGetDict(object, NULL));
    return attributes ? wh_py_integer(wh_py.PyDict_GetItemString(attributes, name)) : 0;
}

/* One that was made before the first task has not been used yet, so it still has all it can. */
WH_COLD static struct wh_instance *adopt(struct wh_live_thread *self, PyObject *object,
                                         enum wh_kind kind)
{
    const char *size = kind == WH_KIND_TASK_QUEUE ? "_maxsize" : "_value";
    long capacity = wh_kind_has(kind, WH_HAS_CAPACITY) ? stored_integer(object, size) : 0;
    return add(self, object, kind, capacity, true);
}

struct wh_instance *wh_asyncio_instance(struct wh_live_thread *self, PyObject *object,
                                        enum wh_kind kind)
{
    struct wh_instance *instance = wh_instance_find(&self->actor, object, WH_BY_OBJECT);
    if (WH_UNLIKELY(!instance || instance->kind != kind))
        instance = adopt(self, object, kind);
    if (!instance)
        return NULL;
    wh_py_name_once(instance, object);
    /* A task that wait_for() has made has none of the program's variables in sight. */
    if (self->tasks.running && self->tasks.running->python.prefix &&
        !instance->resource->definition.name)
        instance->is_named = false;
    return instance;
}

struct wh_instance *wh_asyncio_acquired_instance(struct wh_live_thread *self, PyObject *object)
{
    const struct wh_instance *known = wh_instance_find(&self->actor, object, WH_BY_OBJECT);
    bool is_lock = known ? known->kind == WH_KIND_TASK_LOCK
                         : wh_py_is_of_class(object, wh_py_innermost(), "Lock");
    return wh_asyncio_instance(self, object, is_lock ? WH_KIND_TASK_LOCK : WH_KIND_TASK_SEMAPHORE);
}

/* Lock */

static void mark_with(uint32_t stack)
{
    struct wh_frame *frame = wh_frame(stack);
    if (frame && !WH_LOAD(frame->marks))
        WH_STORE(frame->marks,
                 WH_MARKS_KNOWN |
                     (wh_py_function_is(wh_py_caller(wh_py_innermost()), "__aenter__") ? WH_IN_WITH
                                                                                       : 0));
}

/* Two locks that are taken in one step cannot be had by two tasks, one each. */
static bool was_suspended_with_one(const struct wh_live_thread *self, struct wh_live_actor *actor)
{
    WH_EACH_HOLD (hold, actor)
        if (actor != &self->actor && hold->start_ns < self->tasks.running->since_ns)
            return true;
    return false;
}

static void lock_changing(struct wh_live_thread *self, PyObject *object, PyObject *old,
                          PyObject *new)
{
    if (!old) {
        add(self, object, WH_KIND_TASK_LOCK, 0, false);
        return;
    }
    struct wh_instance *lock = wh_asyncio_instance(self, object, WH_KIND_TASK_LOCK);
    if (!lock || old == new)
        return;
    struct wh_live_actor *actor = wh_running_actor(self);
    if (new != wh_py._Py_TrueStruct) {
        if (lock->owner == actor->id && lock->hold)
            wh_hold_end(actor, lock->hold, 0);
        else if (lock->owner)
            wh_hold_break(actor, lock, wh_now());
        return;
    }
    struct wh_acquisition how = {.stack = wh_asyncio_stack(self, WH_SHORT_STACK),
                                 .ordered = was_suspended_with_one(self, actor)};
    mark_with(how.stack);
    WH_INSIDE;
    struct wh_live_usage *usage = wh_usage(actor, lock->resource, WH_OP_ACQUIRE);
    usage->acquisitions++;
    wh_hold_begin(actor, lock, usage, how, wh_now());
}

/* Semaphore */

static void borrow(struct wh_live_actor *actor, struct wh_instance *lender, uint32_t stack,
                   const void *item, uint64_t now)
{
    struct wh_live_usage *usage = wh_usage(actor, lender->resource, wh_kind_row(lender->kind).take);
    usage->acquisitions++;
    wh_loan_take(actor, lender, usage, stack, item, now);
}

/* A task with no loan may have been made to bring back that of its maker. */
static void give_back(struct wh_live_thread *self, struct wh_instance *lender, const void *item,
                      uint64_t now)
{
    struct wh_live_actor *actor = wh_running_actor(self);
    const struct wh_live_task *task = self->tasks.running;
    struct wh_live_task *maker = task && task->python.is_errand && !wh_loan_of(actor, lender)
                                     ? wh_task_of(task->joiner)
                                     : NULL;
    if (maker && maker->actor && maker->thread == self)
        actor = &maker->actor->actor;
    wh_loan_return(actor, lender, item, now);
}

static void semaphore_changing(struct wh_live_thread *self, PyObject *object, PyObject *old,
                               PyObject *new)
{
    if (!old) {
        add(self, object, WH_KIND_TASK_SEMAPHORE, wh_py_integer(new), false);
        return;
    }
    struct wh_instance *semaphore = wh_asyncio_instance(self, object, WH_KIND_TASK_SEMAPHORE);
    long change = wh_py_integer(new) - wh_py_integer(old);
    if (!semaphore || !change)
        return;
    bool is_in_acquire = wh_py_function_is(wh_py_innermost(), "acquire");
    if (change > 0 && !is_in_acquire)
        give_back(self, semaphore, NULL, wh_now());
    else if (change < 0 && is_in_acquire)
        borrow(wh_running_actor(self), semaphore, wh_asyncio_stack(self, WH_SHORT_STACK), NULL,
               wh_now());
    else if (change < 0 && wh_py_function_is(wh_py_innermost(), "_wake_up_next"))
        WH_STORE(wakers_take, true);
}

void wh_asyncio_was_let_in(struct wh_live_task *task, struct wh_instance *semaphore, uint32_t stack,
                           uint64_t now)
{
    if (WH_LOAD(wakers_take))
        borrow(&task->actor->actor, semaphore, stack, NULL, now);
}

/* Queue. An item has moved exactly when put_nowait() or get_nowait() looks for whom to wake. */

static bool is_the_librarys_own(void)
{
    return wh_py_module_is(wh_py_caller(wh_py_innermost()), "asyncio.tasks");
}

static void putters_changing(struct wh_live_thread *self, PyObject *object, PyObject *old,
                             PyObject *new)
{
    (void)new;
    struct wh_instance *queue =
        old ? NULL
            : add(self, object, WH_KIND_TASK_QUEUE, stored_integer(object, "_maxsize"), false);
    if (queue)
        queue->is_quiet = is_the_librarys_own();
}

/* NULL unless the innermost frame is that method, of a queue that is the program's. */
static struct wh_instance *queue_in(struct wh_live_thread *self, PyObject *object,
                                    const char *method, const void **item)
{
    struct wh_py_frame frame = wh_py_innermost();
    struct wh_instance *queue = wh_py_function_is(frame, method)
                                    ? wh_asyncio_instance(self, object, WH_KIND_TASK_QUEUE)
                                    : NULL;
    if (!queue || queue->is_quiet)
        return NULL;
    /* A pool may keep None in the place of an item that it has yet to make. */
    *item = wh_py_local(frame, 1) == wh_py._Py_NoneStruct ? NULL : wh_py_local(frame, 1);
    return queue;
}

static void getters_read(struct wh_live_thread *self, PyObject *object)
{
    const void *item;
    struct wh_instance *queue = queue_in(self, object, "put_nowait", &item);
    if (!queue)
        return;
    if (WH_UNLIKELY(!queue->knows_order)) {
        queue->knows_order = true;
        queue->fifo = !wh_py_is_of_class(object, wh_py_innermost(), "LifoQueue") &&
                      !wh_py_is_of_class(object, wh_py_innermost(), "PriorityQueue");
    }
    uint64_t now = wh_now();
    wh_usage(wh_running_actor(self), queue->resource, WH_OP_PUT)->acquisitions++;
    wh_queue_put(queue, queue->fifo, now);
    give_back(self, queue, item, now);
}

static void putters_read(struct wh_live_thread *self, PyObject *object)
{
    const void *item;
    struct wh_instance *queue = queue_in(self, object, "get_nowait", &item);
    if (!queue)
        return;
    uint64_t now = wh_now();
    wh_queue_got(queue, now);
    borrow(wh_running_actor(self), queue, wh_asyncio_stack(self, WH_SHORT_STACK), item, now);
}

/* The descriptors */

/* A new reference, or NULL with no error. */
static PyObject *value_in(PyObject *attributes, const struct watched *watched)
{
    if (wh_py.get_item_reference) {
        PyObject *value;
        return wh_py.get_item_reference(attributes, watched->key, &value) < 0 ? wh_py_quietly(NULL)
                                                                              : value;
    }
    return wh_py_new_reference(wh_py.PyDict_GetItem(attributes, watched->key));
}

static void say_missing(const PyObject *object, const struct watched *watched)
{
    wh_py.PyErr_Format(
        *(PyObject **)wh_py.PyExc_AttributeError, "'%.100s' object has no attribute '%s'",
        WH_PY_FIELD(const char *, wh_py_type(object), type_name), watched->definition.name);
}

static PyObject *get(PyObject *object, void *closure)
{
    const struct watched *watched = closure;
    WH_OWNED *attributes = wh_py.PyObject_GenericGetDict(object, NULL);
    PyObject *value = attributes ? value_in(attributes, watched) : NULL;
    if (attributes && !value)
        say_missing(object, watched);
    if (value && watched->read && wh_current_if_known())
        watched->read(wh_self, object);
    return value;
}

static int set(PyObject *object, PyObject *value, void *closure)
{
    const struct watched *watched = closure;
    WH_OWNED *attributes = wh_py.PyObject_GenericGetDict(object, NULL);
    if (!attributes)
        return -1;
    WH_OWNED *old = value_in(attributes, watched);
    if (!value && !old) {
        say_missing(object, watched);
        return -1;
    }
    if (!value)
        return wh_py.PyDict_DelItem(attributes, watched->key);
    if (watched->changing && wh_current_if_known())
        watched->changing(wh_self, object, old, value);
    return wh_py.PyDict_SetItem(attributes, watched->key, value);
}

static struct watched all_watched[] = {
    {"asyncio.locks", "Lock", {.name = "_locked"}, .changing = lock_changing},
    {"asyncio.locks", "Semaphore", {.name = "_value"}, .changing = semaphore_changing},
    {"asyncio.queues", "Queue", {.name = "_getters"}, .read = getters_read},
    {"asyncio.queues", "Queue", {.name = "_putters"}, putters_changing, .read = putters_read},
};

static void watch(struct watched *watched)
{
    PyObject *module = wh_py_loaded_module(watched->module);
    PyObject *class = wh_py_module_member(module, watched->class);
    if (!class || wh_py_type(class) != wh_py.PyType_Type)
        return;
    /* It is kept for good, as the descriptor may be. */
    PyObject *key = wh_py_quietly(wh_py.PyUnicode_InternFromString(watched->definition.name));
    WH_OWNED *member = key ? wh_py_class_member(class, key) : NULL;
    if (!key || member)
        return;
    watched->key = key;
    watched->definition.get = get;
    watched->definition.set = set;
    watched->definition.closure = watched;
    WH_OWNED *descriptor = wh_py_quietly(wh_py.PyDescr_NewGetSet(class, &watched->definition));
    if (descriptor &&
        wh_py.PyObject_SetAttrString(class, watched->definition.name, descriptor) != 0)
        wh_py_clear_error();
}

WH_COLD void wh_asyncio_watch_primitives(void)
{
    for (size_t i = 0; i < WH_LENGTH(all_watched); i++)
        watch(&all_watched[i]);
}

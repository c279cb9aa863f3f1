/* _multiprocessing.SemLock, behind multiprocessing's locks, semaphores, conditions and queues. */
#include "tracer/base/clock.h"
#include "tracer/cpython/creation.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/items.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/instance.h"
#include "tracer/state/loan.h"
#include "tracer/state/share.h"
#include "tracer/state/usage.h"

enum {
    RECURSIVE_MUTEX = 0 /* SemLock.kind */
};

static enum wh_kind kind_of(PyObject *object, uint32_t marks)
{
    if (marks & WH_UNDER_PROCESS_QUEUE)
        return WH_KIND_PROCESS_QUEUE;
    return wh_py_integer_attribute(object, "maxvalue") == 1 ? WH_KIND_PROCESS_LOCK
                                                            : WH_KIND_SEMAPHORE;
}

static uint32_t present_marks(struct wh_live_thread *self)
{
    return wh_py_marks(wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK));
}

static struct wh_instance *enrol(struct wh_live_thread *self, PyObject *object, bool adopted)
{
    struct wh_instance *instance =
        wh_py_register(self, object, kind_of(object, present_marks(self)), adopted);
    if (instance)
        wh_share_add(instance,
                     (struct wh_live_share){
                         // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has it as a number
                         .semaphore = (const void *)wh_py_integer_attribute(object, "handle"),
                         .is_binary = wh_py_integer_attribute(object, "maxvalue") == 1,
                     });
    return instance;
}

static PyObject *create(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *object = wh_py_proceed(call);
    if (object)
        enrol(self, object, false);
    return object;
}

/* One that was unpickled is first met when it is used. */
static struct wh_instance *instance_of(struct wh_live_thread *self, PyObject *object)
{
    return wh_instance_find(&self->actor, object, WH_BY_OBJECT) ?: enrol(self, object, true);
}

static bool is_reentrant(PyObject *object)
{
    return wh_py_integer_attribute(object, "kind") == RECURSIVE_MUTEX;
}

/* Of a queue's semaphores, the one that counts its room: put() takes its locks by `with`. */
static bool is_for_room(uint32_t marks)
{
    return (marks & (WH_UNDER_PUT | WH_IN_WITH | WH_UNDER_PROCESS_WAIT)) == WH_UNDER_PUT;
}

/* A consumer that comes for an item is done with its last. */
static void drop_items(struct wh_live_actor *actor)
{
    WH_EACH_LOAN (loan, actor)
        if (wh_loan_is_open(loan) && wh_instance_has(loan->instance, WH_IS_COMPOUND))
            wh_loan_drop(actor, loan->instance, wh_now());
}

static void lend(struct wh_live_thread *self, struct wh_instance *instance, enum wh_op op,
                 uint32_t stack)
{
    struct wh_live_usage *usage = wh_usage(&self->actor, instance->resource, op);
    usage->acquisitions++;
    wh_loan_take(&self->actor, instance, usage, stack, NULL, wh_now());
}

static PyObject *acquire(struct wh_live_thread *self, const struct wh_py_call *call)
{
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_FULL_STACK);
    uint32_t marks = wh_py_marks(stack);
    struct wh_instance *instance = instance_of(self, call->object);
    if (!instance)
        return wh_py_proceed(call);
    wh_py_name_once(instance, call->object);

    enum wh_kind kind = instance->kind;
    struct wh_awaited awaited = {.resource = instance->resource,
                                 .instance = instance,
                                 .stack = stack,
                                 .state = WH_SYNC_WAIT,
                                 .crosses_processes = true};
    if (marks & WH_UNDER_PROCESS_WAIT) {
        awaited.op = kind == WH_KIND_PROCESS_QUEUE ? WH_OP_JOIN : WH_OP_WAIT;
    } else if (kind == WH_KIND_PROCESS_QUEUE) {
        awaited.op = marks & WH_UNDER_GET   ? WH_OP_GET
                     : marks & WH_UNDER_PUT ? WH_OP_PUT
                                            : WH_OP_JOIN;
        awaited.state = awaited.op == WH_OP_JOIN ? WH_SYNC_WAIT : WH_QUEUE_WAIT;
    } else if (kind == WH_KIND_PROCESS_LOCK) {
        awaited.state = WH_LOCK_WAIT;
        awaited.blames = true;
    }
    if (awaited.op == WH_OP_GET)
        drop_items(&self->actor);
    const struct wh_live_share *share = wh_share_of(instance);
    if (kind == WH_KIND_PROCESS_LOCK || (share && share->is_binary && !is_for_room(marks)))
        return wh_py_acquire_lock(self, call, awaited, is_reentrant(call->object));

    PyObject *result = wh_py_proceed_awaiting(self, call, awaited).result;
    if (result == wh_py._Py_TrueStruct && awaited.op == WH_OP_ACQUIRE)
        lend(self, instance, WH_OP_ACQUIRE, stack);
    else if (result == wh_py._Py_TrueStruct && is_for_room(marks))
        wh_py_count_puts(self, instance, 1, true, 0);
    return result;
}

static PyObject *release(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_instance *instance = instance_of(self, call->object);
    if (!instance)
        return wh_py_proceed(call);
    struct wh_live_share *share = wh_share_of(instance);
    if (WH_LOAD(instance->owner)) {
        wh_py_release_lock(self, instance, is_reentrant(call->object));
    } else if (instance->kind == WH_KIND_SEMAPHORE) {
        wh_loan_return(&self->actor, instance, NULL, wh_now());
    } else if (instance->kind == WH_KIND_PROCESS_LOCK) {
        PyObject *result = wh_py_proceed(call);
        if (result && share)
            WH_STORE(share->is_signal, true);
        return result;
    } else {
        /* get() makes room for the item that it has taken. */
        uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
        if (wh_py_marks(stack) & WH_UNDER_GET) {
            lend(self, instance, WH_OP_GET, stack);
            if (share && !share->room)
                WH_STORE(share->room, (uint32_t)wh_py_integer_attribute(call->object, "maxvalue"));
        }
    }
    return wh_py_proceed(call);
}

/* The child shares the real lock, so its copy of who has it would go stale. */
static PyObject *after_fork(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_instance *instance = wh_instance_find(&self->actor, call->object, WH_BY_OBJECT);
    if (instance) {
        wh_py_release_lock(self, instance, false);
        wh_loan_drop(&self->actor, instance, wh_now());
    }
    return wh_py_proceed(call);
}

void wh_py_patch_multiprocessing_module(PyObject *module)
{
    PyObject *type = wh_py_module_member(module, "SemLock");
    wh_py_watch_life(type, create);
    wh_py_wrap_methods(type, "acquire __enter__", acquire);
    wh_py_wrap_methods(type, "release __exit__", release);
    wh_py_wrap_methods(type, "_after_fork", after_fork);
}

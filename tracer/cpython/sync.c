#include "tracer/cpython/sync.h"

#include "tracer/cpython/adapter.h"
#include "tracer/cpython/adapters/condition.h"
#include "tracer/cpython/adapters/imports.h"
#include "tracer/cpython/adapters/threads.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/instance.h"

struct wh_awaited wh_py_sync_wait(struct wh_instance *instance, uint32_t stack, uint32_t marks)
{
    /* A Queue subclass may use a lock of its own, and that has no get or put to report. */
    enum wh_kind kind = wh_py_moves_item(marks) ? WH_KIND_QUEUE
                        : instance              ? instance->kind
                                                : WH_KIND_CONDITION;
    struct wh_awaited awaited = {.resource = instance && instance->kind == kind
                                                 ? instance->resource
                                                 : wh_resource_waited_at(kind, stack),
                                 .instance = instance,
                                 .stack = stack,
                                 .op = WH_OP_WAIT,
                                 .state = WH_SYNC_WAIT};
    if (wh_py_adapter_of(kind)->describe_wait)
        wh_py_adapter_of(kind)->describe_wait(&awaited, marks);
    return awaited;
}

static PyObject *wait_on_condition(struct wh_live_thread *self, const struct wh_py_call *call,
                                   uint32_t stack, uint32_t marks)
{
    WH_OWNED *inner = wh_py_lock_of_condition(wh_py_local(wh_py_innermost(), 0));
    struct wh_instance *instance =
        inner ? wh_instance_find(&self->actor, inner, WH_BY_OBJECT) : NULL;
    if (instance)
        wh_py_name_once(instance, NULL);
    struct wh_awaited awaited = wh_py_sync_wait(instance, stack, marks);
    PyObject *result = wh_py_proceed_awaiting(self, call, awaited).result;
    if (instance && instance->has_condition)
        wh_py_condition_woke(self, result != wh_py._Py_TrueStruct);
    return result;
}

PyObject *wh_py_acquire_throwaway(struct wh_live_thread *self, const struct wh_py_call *call,
                                  uint32_t marks)
{
    if (marks & WH_IN_IMPORT)
        return wh_py_acquire_for_import(self, call);
    if (marks & WH_IN_THREAD_SENTINEL)
        return wh_py_join_by_sentinel(self, call);
    if (wh_py_only_tries(call))
        return wh_py_proceed(call); /* a timeout of 0 */
    return wait_on_condition(self, call, wh_py_own_stack(self->python.state, WH_FULL_STACK), marks);
}

PyObject *wh_py_acquire_inner(struct wh_live_thread *self, const struct wh_py_call *call,
                              struct wh_instance *instance, uint32_t stack, uint32_t marks)
{
    if (wh_instance_has(instance, WH_MAY_LEND))
        wh_py_name_once(instance, call->object);
    struct wh_awaited awaited = wh_py_sync_wait(instance, stack, marks);
    /* Not the lock, or the wait would pass for one on an empty or full queue. */
    awaited.instance = NULL;
    if (awaited.op == WH_OP_JOIN)
        awaited.op = WH_OP_WAIT; /* as in task_done() */
    PyObject *result = wh_py_proceed_awaiting(self, call, awaited).result;
    if (result == wh_py._Py_TrueStruct && wh_py_adapter_of(instance->kind)->entered)
        wh_py_adapter_of(instance->kind)->entered(self, instance, marks);
    return result;
}

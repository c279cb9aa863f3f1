#include "tracer/cpython/sync.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/imports.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/threads.h"
#include "tracer/state/loan.h"
#include "tracer/state/lock.h"
#include "tracer/state/usage.h"

struct wh_awaited wh_py_sync_wait(struct wh_lock *lock, uint32_t stack, uint32_t marks)
{
    struct wh_awaited awaited = {
        .lock = lock, .stack = stack, .op = WH_OP_WAIT, .state = WH_SYNC_WAIT};
    bool moves_item = (marks & (WH_UNDER_GET | WH_UNDER_PUT)) && !(marks & WH_UNDER_PROCESS_QUEUE);
    awaited.resource =
        lock ? lock->resource
             : wh_resource_waited_at(moves_item ? WH_KIND_QUEUE : WH_KIND_CONDITION, stack);
    if (moves_item) {
        /* A Queue subclass may use a lock of its own, and that has no get or put to report. */
        awaited.state = WH_QUEUE_WAIT;
        if (wh_resource_kind(awaited.resource) != WH_KIND_QUEUE)
            awaited.resource = wh_resource_waited_at(WH_KIND_QUEUE, stack);
        awaited.op = marks & WH_UNDER_GET ? WH_OP_GET : WH_OP_PUT;
        return awaited;
    }
    enum wh_kind kind = wh_resource_kind(awaited.resource);
    if (kind == WH_KIND_QUEUE)
        awaited.op = WH_OP_JOIN;
    else if (kind == WH_KIND_SEMAPHORE)
        awaited.op = WH_OP_ACQUIRE;
    else if (kind == WH_KIND_EVENT && (marks & WH_UNDER_START))
        awaited.op = WH_OP_START;
    return awaited;
}

static PyObject *wait_on_condition(struct wh_live_thread *self, const struct wh_py_call *call,
                                   uint32_t stack, uint32_t marks)
{
    WH_OWNED *inner = wh_py_attribute(wh_py_local(wh_py_innermost(), 0), "_lock");
    struct wh_lock *lock = inner ? wh_lock_find(self, inner, WH_FAMILY_PYTHON) : NULL;
    if (lock)
        wh_py_name_once(lock, NULL);
    struct wh_awaited awaited = wh_py_sync_wait(lock, stack, marks);
    return wh_py_proceed_awaiting(self, call, awaited).result;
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
    return wait_on_condition(self, call, wh_py_own_stack(self->python_state, WH_FULL_STACK), marks);
}

/* The value of the Semaphore whose method is running, or -1. */
static long permits_now(void)
{
    WH_EACH_PY_FRAME (frame, 2) {
        if (wh_py_function_is(frame, "acquire") || wh_py_function_is(frame, "release")) {
            WH_OWNED *value = wh_py_own_attribute(frame, "_value");
            return value ? wh_py_integer(value) : -1;
        }
    }
    return -1;
}

WH_OUT_OF_LINE void wh_py_count_permits(struct wh_live_thread *self, struct wh_lock *lock)
{
    long permits = permits_now();
    if (permits < 0)
        return;
    /* acquire() may have waited while releases raised the value, so each release notes it too. */
    if (permits < lock->permits) {
        struct wh_live_usage *usage = wh_usage(self, lock->resource, WH_OP_ACQUIRE);
        usage->acquisitions++;
        wh_loan_take(self, lock, usage, wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK),
                     NULL, wh_now());
    } else if (permits > lock->permits) {
        wh_loan_return(self, lock, NULL, wh_now());
    }
    lock->permits = permits;
}

PyObject *wh_py_acquire_inner(struct wh_live_thread *self, const struct wh_py_call *call,
                              struct wh_lock *lock, uint32_t stack, uint32_t marks)
{
    enum wh_kind kind = wh_resource_kind(lock->resource);
    if (kind == WH_KIND_QUEUE || kind == WH_KIND_SEMAPHORE)
        wh_py_name_once(lock, call->object);
    struct wh_awaited awaited = wh_py_sync_wait(lock, stack, marks);
    /* Not the lock, or the wait would pass for one on an empty or full queue. */
    awaited.lock = NULL;
    if (awaited.op == WH_OP_JOIN)
        awaited.op = WH_OP_WAIT; /* as in task_done() */
    PyObject *result = wh_py_proceed_awaiting(self, call, awaited).result;
    if (result != wh_py._Py_TrueStruct)
        return result;
    if (kind == WH_KIND_SEMAPHORE && !lock->permits)
        lock->permits = (long)wh_max(permits_now() + 1, 1) - 1;
    if (marks & WH_UNDER_FUTURE_RUN)
        WH_STORE(lock->owner, self->id);
    return result;
}

/* _thread.lock and _thread.RLock. */
#include "tracer/cpython/locks.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/creation.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/items.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/shortcuts.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/sync.h"
#include "tracer/cpython/threads.h"
#include "tracer/state/hold.h"
#include "tracer/state/lock.h"
#include "tracer/state/usage.h"

WH_OUT_OF_LINE bool wh_py_waits_for_ever(const struct wh_py_call *call)
{
    struct wh_py_arguments arguments = wh_py_arguments(call);
    return !arguments.has_keywords &&
           (!arguments.count ||
            (arguments.count == 1 && arguments.items[0] == wh_py._Py_TrueStruct));
}

bool wh_py_only_tries(const struct wh_py_call *call)
{
    struct wh_py_arguments arguments = wh_py_arguments(call);
    return arguments.count && arguments.items[0] == wh_py._Py_FalseStruct;
}

/* While a thread is in here it may have the lock and not yet know, so no other takes a shortcut. */
static inline struct wh_py_outcome contend(struct wh_live_thread *self,
                                           const struct wh_py_call *call, struct wh_awaited awaited)
{
    struct wh_lock *lock = wh_py_layout.free_threaded ? NULL : awaited.lock;
    if (lock)
        lock->callers++;
    struct wh_py_outcome outcome = wh_py_proceed_awaiting(self, call, awaited);
    if (lock)
        lock->callers -= lock->callers > 0;
    return outcome;
}

PyObject *wh_py_acquire_lock(struct wh_live_thread *self, const struct wh_py_call *call,
                             struct wh_awaited awaited, bool reentrant)
{
    struct wh_py_outcome outcome = contend(self, call, awaited);
    struct wh_lock *lock = awaited.lock;
    struct wh_live_usage *usage = wh_usage(self, awaited.resource, WH_OP_ACQUIRE);
    if (WH_UNLIKELY(outcome.result != wh_py._Py_TrueStruct)) {
        usage->failed_tries += outcome.result && !outcome.waited;
    } else if (reentrant && lock && lock->owner == self->id) {
        lock->depth++;
        usage->reentries++;
    } else {
        WH_INSIDE;
        usage->acquisitions++;
        struct wh_acquisition how = {.stack = awaited.stack,
                                     .ordered = self->holding && wh_py_waits_for_ever(call)};
        if (WH_LIKELY(lock))
            wh_hold_begin(self, lock, usage, how, outcome.waited ? outcome.now : wh_now());
    }
    return outcome.result;
}

void wh_py_release_lock(struct wh_live_thread *self, struct wh_lock *lock, bool reentrant)
{
    uint32_t owner = WH_LOAD(lock->owner);
    if (reentrant && (owner != self->id || --lock->depth))
        return;
    if (WH_LIKELY(owner == self->id && lock->hold))
        wh_hold_end(self, lock->hold, 0);
    else if (owner)
        wh_hold_break(self, lock, wh_now());
}

static bool is_plain(const struct wh_lock *lock)
{
    enum wh_kind kind = wh_resource_kind(lock->resource);
    return kind == WH_KIND_LOCK || kind == WH_KIND_RLOCK;
}

/* The lock in a queue or in an executor's semaphore, whose holds are of no interest. */
static bool is_inner(const struct wh_lock *lock)
{
    enum wh_kind kind = wh_resource_kind(lock->resource);
    return kind == WH_KIND_QUEUE ||
           (kind == WH_KIND_SEMAPHORE && lock->resource->definition.waits_only);
}

WH_OUT_OF_LINE void wh_py_resume_hold(struct wh_live_thread *self, struct wh_lock *lock,
                                      uint32_t stack)
{
    WH_INSIDE;
    wh_hold_begin(self, lock, wh_usage(self, lock->resource, WH_OP_ACQUIRE),
                  (struct wh_acquisition){.stack = stack}, wh_now());
}

/* Taking a Condition's lock back is the end of its wait(), and no contention. */
static PyObject *reacquire(struct wh_live_thread *self, const struct wh_py_call *call,
                           struct wh_lock *lock, uint32_t stack)
{
    struct wh_awaited awaited = wh_py_sync_wait(lock, stack, wh_py_marks(stack));
    self->resumes_wait = true;
    PyObject *result = contend(self, call, awaited).result;
    self->resumes_wait = false;
    if (result && lock && is_plain(lock))
        wh_py_resume_hold(self, lock, stack);
    return result;
}

/* All but a plain lock's plain use. */
WH_OUT_OF_LINE static PyObject *acquire_for_library(struct wh_live_thread *self,
                                                    const struct wh_py_call *call,
                                                    struct wh_lock *lock, uint32_t stack,
                                                    uint32_t marks)
{
    if (marks & WH_IN_CONDITION_REACQUIRE)
        return reacquire(self, call, lock, stack);
    if (!lock)
        return wh_py_acquire_throwaway(self, call, marks);
    if (!(marks & WH_IN_OWNERSHIP_PROBE))
        return wh_py_acquire_inner(self, call, lock, stack, marks);
    wh_py_queue_probed(self, lock, marks);
    return wh_py_proceed(call);
}

static inline PyObject *acquire_by_stack(struct wh_live_thread *self, const struct wh_py_call *call,
                                         struct wh_lock *lock, enum wh_kind kind)
{
    bool may_wait =
        lock && (WH_LOAD(lock->waiter_count) || (lock->owner && lock->owner != self->id));
    uint32_t stack =
        wh_py_own_stack(wh_py_thread_state(self), may_wait ? WH_FULL_STACK : WH_SHORT_STACK);
    uint32_t marks = wh_py_marks(stack);
    if (WH_UNLIKELY(!lock) && !(marks & WH_THROWAWAY))
        lock = wh_py_register(self, call->object, kind, true);
    if (WH_UNLIKELY(marks & WH_IN_THREAD_REGISTRY))
        wh_py_read_own_name(self);

    bool for_library = marks & WH_FOR_CONDITION;
    if (lock ? for_library || !is_plain(lock) : marks & WH_THROWAWAY)
        return acquire_for_library(self, call, lock, stack, marks);
    if (WH_UNLIKELY(!lock && for_library))
        return wh_py_proceed(call);

    if (lock)
        wh_py_name_once(lock, call->object);
    struct wh_awaited awaited = {.resource = lock ? lock->resource : wh_resource_others(kind),
                                 .lock = lock,
                                 .stack = stack,
                                 .state = WH_LOCK_WAIT,
                                 .blames = true};
    PyObject *result = wh_py_acquire_lock(self, call, awaited, kind == WH_KIND_RLOCK);
    /* Only now is it sure that the lock's owners are seen. */
    if (lock && result == wh_py._Py_TrueStruct && !wh_py_layout.free_threaded)
        wh_lock_remember(self, call->object, lock, wh_usage(self, lock->resource, WH_OP_ACQUIRE),
                         WH_SHORTCUT_PYTHON_LOCK);
    return result;
}

/* The first at such a lock, with the GIL, cannot have to wait. */
WH_OUT_OF_LINE static PyObject *acquire_in_turn(struct wh_live_thread *self,
                                                const struct wh_py_call *call, struct wh_lock *lock)
{
    bool is_known = lock->used && !wh_py_layout.free_threaded;
    if (is_known)
        wh_lock_remember(self, call->object, lock, NULL, WH_SHORTCUT_INNER_LOCK);
    bool is_alone = !lock->callers++ && is_known;
    bool cannot_wait = is_alone || (wh_resource_kind(lock->resource) == WH_KIND_QUEUE
                                        ? wh_py_queue_probed_again(self, lock)
                                        : wh_py_only_tries(call));
    PyObject *result =
        cannot_wait ? wh_py_proceed(call) : acquire_by_stack(self, call, lock, WH_KIND_LOCK);
    lock->callers -= result != wh_py._Py_TrueStruct && lock->callers;
    return result;
}

static inline PyObject *acquire(struct wh_live_thread *self, const struct wh_py_call *call,
                                enum wh_kind kind)
{
    struct wh_lock *lock = wh_lock_find(self, call->object, WH_FAMILY_PYTHON);
    if (WH_UNLIKELY(!lock) && call->object == self->fresh_lock) {
        self->fresh_lock = NULL;
        return wh_py_proceed(call);
    }
    if (lock && is_inner(lock))
        return acquire_in_turn(self, call, lock);
    return acquire_by_stack(self, call, lock, kind);
}

static inline PyObject *release(struct wh_live_thread *self, const struct wh_py_call *call,
                                bool reentrant)
{
    struct wh_lock *lock = wh_lock_find(self, call->object, WH_FAMILY_PYTHON);
    if (lock && WH_LIKELY(is_plain(lock)))
        wh_py_release_lock(self, lock, reentrant);
    else if (lock && is_inner(lock))
        lock->callers -= lock->callers > 0;
    else if (lock && wh_resource_kind(lock->resource) == WH_KIND_SEMAPHORE)
        wh_py_count_permits(self, lock);
    return wh_py_proceed(call);
}

WH_HOT static PyObject *acquire_lock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return acquire(self, call, WH_KIND_LOCK);
}

WH_HOT static PyObject *acquire_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return acquire(self, call, WH_KIND_RLOCK);
}

WH_HOT static PyObject *release_lock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return release(self, call, false);
}

WH_HOT static PyObject *release_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return release(self, call, true);
}

/* _release_save() and _at_fork_reinit() end a hold however deep it is. */
static PyObject *release_whole(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_lock *lock = wh_lock_find(self, call->object, WH_FAMILY_PYTHON);
    if (lock && is_plain(lock))
        wh_py_release_lock(self, lock, false);
    return wh_py_proceed(call);
}

static PyObject *restore_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_lock *lock = wh_lock_find(self, call->object, WH_FAMILY_PYTHON);
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    PyObject *result = reacquire(self, call, lock, stack);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    if (result && lock && arguments.count && wh_py_is(arguments.items[0], WH_PY_IS_TUPLE))
        lock->depth = wh_max(wh_py_integer(wh_py_tuple_items(arguments.items[0])[0]), 1);
    return result;
}

void wh_py_patch_thread_module(PyObject *module)
{
    PyObject *lock = wh_py_module_member(module, "LockType");
    wh_py_wrap_functions(module, "allocate_lock allocate", wh_py_new_lock);
    wh_py_watch_life(lock, wh_py_layout.minor >= 13 ? wh_py_new_lock : NULL);
    wh_py_wrap_hot_methods(lock, "acquire acquire_lock __enter__", wh_py_enter_lock, acquire_lock);
    wh_py_wrap_hot_methods(lock, "release release_lock __exit__", wh_py_exit_lock, release_lock);
    wh_py_wrap_methods(lock, "_at_fork_reinit", release_whole);

    PyObject *rlock = wh_py_module_member(module, "RLock");
    wh_py_watch_life(rlock, wh_py_new_rlock);
    wh_py_wrap_hot_methods(rlock, "acquire __enter__", wh_py_enter_rlock, acquire_rlock);
    wh_py_wrap_hot_methods(rlock, "release __exit__", wh_py_exit_lock, release_rlock);
    wh_py_wrap_methods(rlock, "_release_save _at_fork_reinit", release_whole);
    wh_py_wrap_methods(rlock, "_acquire_restore", restore_rlock);
}

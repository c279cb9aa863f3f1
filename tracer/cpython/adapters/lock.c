/* _thread.lock and _thread.RLock. */
#include "tracer/cpython/adapters/lock.h"

#include "tracer/cpython/adapter.h"
#include "tracer/cpython/adapters/condition.h"
#include "tracer/cpython/adapters/shortcuts.h"
#include "tracer/cpython/adapters/threads.h"
#include "tracer/cpython/creation.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/sync.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/usage.h"

/* Taking a Condition's lock back is the end of its wait(), and no contention. */
static PyObject *reacquire(struct wh_live_thread *self, const struct wh_py_call *call,
                           struct wh_instance *lock, uint32_t stack)
{
    struct wh_awaited awaited = wh_py_sync_wait(lock, stack, wh_py_marks(stack));
    self->actor.intent.resumes_wait = true;
    PyObject *result = wh_py_contend(self, call, awaited).result;
    self->actor.intent.resumes_wait = false;
    if (result && lock && wh_instance_has(lock, WH_IS_HELD))
        wh_py_resume_hold(self, lock, stack);
    return result;
}

/* All but a plain lock's plain use. */
WH_OUT_OF_LINE static PyObject *acquire_for_library(struct wh_live_thread *self,
                                                    const struct wh_py_call *call,
                                                    struct wh_instance *lock, uint32_t stack,
                                                    uint32_t marks)
{
    if (marks & WH_IN_CONDITION_REACQUIRE)
        return reacquire(self, call, lock, stack);
    if (!lock)
        return wh_py_acquire_throwaway(self, call, marks);
    if (!(marks & WH_IN_OWNERSHIP_PROBE))
        return wh_py_acquire_inner(self, call, lock, stack, marks);
    if (wh_instance_has(lock, WH_IS_HELD))
        wh_py_condition_probed(self, lock);
    else if (wh_py_adapter_of(lock->kind)->probed)
        wh_py_adapter_of(lock->kind)->probed(self, lock, marks);
    return wh_py_proceed(call);
}

static inline PyObject *acquire_by_stack(struct wh_live_thread *self, const struct wh_py_call *call,
                                         struct wh_instance *lock, enum wh_kind kind)
{
    bool may_wait =
        lock && (WH_LOAD(lock->waiters.count) || (lock->owner && lock->owner != self->acting->id));
    uint32_t stack =
        wh_py_own_stack(wh_py_thread_state(self), may_wait ? WH_FULL_STACK : WH_SHORT_STACK);
    uint32_t marks = wh_py_marks(stack);
    if (WH_UNLIKELY(!lock) && !(marks & WH_THROWAWAY))
        lock = wh_py_register(self, call->object, kind, true);
    if (WH_UNLIKELY(marks & WH_IN_THREAD_REGISTRY))
        wh_py_read_own_name(self);

    bool for_library = marks & WH_FOR_CONDITION;
    if (lock ? for_library || !wh_instance_has(lock, WH_IS_HELD) : marks & WH_THROWAWAY)
        return acquire_for_library(self, call, lock, stack, marks);
    if (WH_UNLIKELY(!lock && for_library))
        return wh_py_proceed(call);

    if (lock)
        wh_py_name_once(lock, call->object);
    struct wh_awaited awaited = {.resource = lock ? lock->resource : wh_resource_others(kind),
                                 .instance = lock,
                                 .stack = stack,
                                 .state = WH_LOCK_WAIT,
                                 .blames = true};
    PyObject *result = wh_py_acquire_lock(self, call, awaited, kind == WH_KIND_RLOCK);
    if (!lock || result != wh_py._Py_TrueStruct)
        return result;
    if (WH_UNLIKELY(lock->has_condition || marks & WH_NEAR_CONDITION))
        wh_py_condition_entered(self, lock);
    /* Only now is it sure that the lock's owners are seen. */
    if (!wh_py_layout.free_threaded)
        wh_instance_remember(&self->actor, call->object, lock,
                             wh_usage(self->acting, lock->resource, WH_OP_ACQUIRE),
                             lock->has_condition ? WH_NO_SHORTCUT : WH_SHORTCUT_PYTHON_LOCK);
    return result;
}

/* The first at such a lock, with the GIL, cannot have to wait. */
WH_OUT_OF_LINE static PyObject *acquire_in_turn(struct wh_live_thread *self,
                                                const struct wh_py_call *call,
                                                struct wh_instance *lock)
{
    bool is_known = lock->is_named && !wh_py_layout.free_threaded;
    if (is_known)
        wh_instance_remember(&self->actor, call->object, lock, NULL, WH_SHORTCUT_INNER_LOCK);
    bool is_alone = !lock->inner_users++ && is_known;
    bool cannot_wait = is_alone || wh_py_adapter_of(lock->kind)->only_tries(self, lock, call);
    PyObject *result =
        cannot_wait ? wh_py_proceed(call) : acquire_by_stack(self, call, lock, WH_KIND_LOCK);
    lock->inner_users -= result != wh_py._Py_TrueStruct && lock->inner_users;
    return result;
}

static inline PyObject *acquire(struct wh_live_thread *self, const struct wh_py_call *call,
                                enum wh_kind kind)
{
    struct wh_instance *lock = wh_instance_find(&self->actor, call->object, WH_BY_OBJECT);
    if (WH_UNLIKELY(!lock) && call->object == self->python.fresh_lock) {
        self->python.fresh_lock = NULL;
        return wh_py_proceed(call);
    }
    if (lock && lock->is_quiet)
        return acquire_in_turn(self, call, lock);
    return acquire_by_stack(self, call, lock, kind);
}

static inline PyObject *release(struct wh_live_thread *self, const struct wh_py_call *call,
                                bool reentrant)
{
    struct wh_instance *lock = wh_instance_find(&self->actor, call->object, WH_BY_OBJECT);
    if (lock && WH_UNLIKELY(lock->has_condition) && WH_LOAD(lock->owner) == self->acting->id &&
        lock->depth <= 1)
        wh_py_condition_leaving(self, lock);
    if (lock && WH_LIKELY(wh_instance_has(lock, WH_IS_HELD)))
        wh_py_release_lock(self, lock, reentrant);
    else if (lock && lock->is_quiet)
        lock->inner_users -= lock->inner_users > 0;
    else if (lock && wh_py_adapter_of(lock->kind)->leaving)
        wh_py_adapter_of(lock->kind)->leaving(self, lock);
    return wh_py_proceed(call);
}

WH_HOT PyObject *wh_py_acquire_plain_lock(struct wh_live_thread *self,
                                          const struct wh_py_call *call)
{
    return acquire(self, call, WH_KIND_LOCK);
}

WH_HOT static PyObject *acquire_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return acquire(self, call, WH_KIND_RLOCK);
}

WH_HOT PyObject *wh_py_release_plain_lock(struct wh_live_thread *self,
                                          const struct wh_py_call *call)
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
    struct wh_instance *lock = wh_instance_find(&self->actor, call->object, WH_BY_OBJECT);
    if (lock && wh_instance_has(lock, WH_IS_HELD))
        wh_py_release_lock(self, lock, false);
    return wh_py_proceed(call);
}

static PyObject *restore_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_instance *lock = wh_instance_find(&self->actor, call->object, WH_BY_OBJECT);
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    PyObject *result = reacquire(self, call, lock, stack);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    if (result && lock && arguments.count && wh_py_is(arguments.items[0], WH_PY_IS_TUPLE))
        lock->depth = wh_max(wh_py_integer(wh_py_tuple_items(arguments.items[0])[0]), 1);
    return result;
}

static PyObject *probe_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_instance *lock = wh_instance_find(&self->actor, call->object, WH_BY_OBJECT);
    if (lock && wh_instance_has(lock, WH_IS_HELD))
        wh_py_condition_probed(self, lock);
    return wh_py_proceed(call);
}

void wh_py_patch_thread_module(PyObject *module)
{
    PyObject *lock = wh_py_module_member(module, "LockType");
    wh_py_wrap_functions(module, "allocate_lock allocate", wh_py_new_lock);
    wh_py_watch_life(lock, wh_py_layout.minor >= 13 ? wh_py_new_lock : NULL);
    wh_py_wrap_hot_methods(lock, "acquire acquire_lock __enter__", wh_py_enter_lock,
                           wh_py_acquire_plain_lock);
    wh_py_wrap_hot_methods(lock, "release release_lock __exit__", wh_py_exit_lock,
                           wh_py_release_plain_lock);
    wh_py_wrap_methods(lock, "_at_fork_reinit", release_whole);

    PyObject *rlock = wh_py_module_member(module, "RLock");
    wh_py_watch_life(rlock, wh_py_new_rlock);
    wh_py_wrap_hot_methods(rlock, "acquire __enter__", wh_py_enter_rlock, acquire_rlock);
    wh_py_wrap_hot_methods(rlock, "release __exit__", wh_py_exit_lock, release_rlock);
    wh_py_wrap_methods(rlock, "_release_save _at_fork_reinit", release_whole);
    wh_py_wrap_methods(rlock, "_acquire_restore", restore_rlock);
    wh_py_wrap_methods(rlock, "_is_owned", probe_rlock);
}

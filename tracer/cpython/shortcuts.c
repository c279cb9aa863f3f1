#include "tracer/cpython/shortcuts.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/items.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/threads.h"
#include "tracer/state/hold.h"
#include "tracer/state/lock.h"

/* Each step passes these on untouched and as its last act, so that they stay in registers. */
#define PARAMETERS \
    PyObject *object, void *a, void *b, void *c, void *d, const struct wh_py_wrapping *wrapping
#define ARGUMENTS object, a, b, c, d, wrapping

static inline PyObject *proceed(PARAMETERS)
{
    return wrapping->original(object, a, b, c, d);
}

/* Notes the stack of an acquisition just made. Returns false if it was a Condition's own. */
WH_HOT WH_OUT_OF_LINE static bool learn_place(struct wh_live_thread *self, struct wh_lock *lock,
                                              struct wh_live_usage *usage, uint64_t frames_hash)
{
    uint32_t stack = wh_py_hashed_stack(self->python_state, WH_SHORT_STACK, frames_hash);
    uint32_t marks = wh_py_marks(stack);
    if (WH_UNLIKELY(marks & WH_FOR_CONDITION)) {
        if (marks & WH_IN_CONDITION_REACQUIRE)
            wh_py_resume_hold(self, lock, stack);
        return false;
    }
    usage->last_stack = stack;
    usage->last_frames_hash = frames_hash;
    if (WH_UNLIKELY(marks & WH_IN_THREAD_REGISTRY)) {
        usage->last_frames_hash = 0;
        wh_py_read_own_name(self);
    }
    return true;
}

/* Under the GIL, this cannot block. So the call comes first, and needs no intent. */
static inline PyObject *acquire(PARAMETERS, bool reentrant)
{
    struct wh_live_thread *self = wh_self;
    const struct wh_recent_lock *recent = wh_lock_slot(self, object, WH_FAMILY_PYTHON);
    struct wh_lock *lock = recent->lock;
    struct wh_live_usage *usage = recent->usage;
    if (!wh_lock_is_still(recent, object))
        return wh_py_dispatch(ARGUMENTS);
    bool reenters = reentrant && lock->owner == self->id;
    if (!reenters && WH_UNLIKELY(lock->owner || lock->callers))
        return wh_py_dispatch(ARGUMENTS);
    bool ordered = !reenters && self->holding &&
                   wh_py_waits_for_ever(&(struct wh_py_call){wrapping, object, {a, b, c, d}});

    PyObject *result = proceed(ARGUMENTS);
    if (WH_UNLIKELY(result != wh_py._Py_TrueStruct)) {
        usage->failed_tries += result != NULL;
    } else if (reenters) {
        lock->depth++;
        usage->reentries++;
    } else {
        uint64_t now = wh_now();
        uint64_t frames_hash = wh_py_hash_frames(wh_py_thread_state(self), WH_SHORT_STACK);
        if (frames_hash != usage->last_frames_hash && !learn_place(self, lock, usage, frames_hash))
            return result;
        WH_INSIDE;
        usage->acquisitions++;
        wh_hold_begin(self, lock, usage,
                      (struct wh_acquisition){.stack = usage->last_stack, .ordered = ordered}, now);
    }
    return result;
}

WH_HOT WH_OUT_OF_LINE static PyObject *acquire_lock(PARAMETERS)
{
    return acquire(ARGUMENTS, false);
}

WH_HOT WH_OUT_OF_LINE static PyObject *acquire_rlock(PARAMETERS)
{
    return acquire(ARGUMENTS, true);
}

WH_HOT WH_OUT_OF_LINE static PyObject *release_lock(PARAMETERS)
{
    uint64_t now = wh_now_or_zero(); /* first, so that the loads below overlap with it */
    struct wh_live_thread *self = wh_self;
    struct wh_recent_lock recent = *wh_lock_slot(self, object, WH_FAMILY_PYTHON);
    struct wh_lock *lock = recent.lock;
    if (!wh_lock_is_still(&recent, object) || WH_UNLIKELY(WH_LOAD(lock->owner) != self->id))
        return wh_py_dispatch(ARGUMENTS);
    struct wh_hold *hold = lock->hold;
    if (lock->depth > 1)
        lock->depth--;
    else if (WH_UNLIKELY(!hold || !wh_hold_end_simply(self, hold, now)))
        return wh_py_dispatch(ARGUMENTS);
    return proceed(ARGUMENTS);
}

WH_HOT WH_OUT_OF_LINE static PyObject *probe_queue(PARAMETERS)
{
    struct wh_recent_lock recent = *wh_lock_slot(wh_self, object, WH_FAMILY_PYTHON);
    if (wh_lock_is_still(&recent, object) && wh_py_queue_probed_again(wh_self, recent.lock))
        return proceed(ARGUMENTS);
    return wh_py_dispatch(ARGUMENTS);
}

static inline const struct wh_recent_lock *recent_at(const PyObject *object)
{
    static const struct wh_recent_lock none;
    struct wh_live_thread *self = wh_current_if_known();
    return WH_LIKELY(self) ? wh_lock_slot(self, object, WH_FAMILY_PYTHON) : &none;
}

WH_HOT PyObject *wh_py_enter_lock(PARAMETERS)
{
    const struct wh_recent_lock *recent = recent_at(object);
    if (recent->shortcut == WH_SHORTCUT_PYTHON_LOCK)
        return acquire_lock(ARGUMENTS);
    if (recent->shortcut != WH_SHORTCUT_INNER_LOCK || !wh_lock_is_still(recent, object))
        return wh_py_dispatch(ARGUMENTS);
    if (recent->lock->callers)
        return probe_queue(ARGUMENTS);
    recent->lock->callers = 1;
    return proceed(ARGUMENTS);
}

WH_HOT PyObject *wh_py_enter_rlock(PARAMETERS)
{
    if (recent_at(object)->shortcut == WH_SHORTCUT_PYTHON_LOCK)
        return acquire_rlock(ARGUMENTS);
    return wh_py_dispatch(ARGUMENTS);
}

WH_HOT PyObject *wh_py_exit_lock(PARAMETERS)
{
    const struct wh_recent_lock *recent = recent_at(object);
    if (recent->shortcut == WH_SHORTCUT_PYTHON_LOCK)
        return release_lock(ARGUMENTS);
    if (recent->shortcut != WH_SHORTCUT_INNER_LOCK || !wh_lock_is_still(recent, object))
        return wh_py_dispatch(ARGUMENTS);
    recent->lock->callers -= recent->lock->callers > 0;
    return proceed(ARGUMENTS);
}

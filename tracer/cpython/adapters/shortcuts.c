#include "tracer/cpython/adapters/shortcuts.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/adapters/condition.h"
#include "tracer/cpython/adapters/queue.h"
#include "tracer/cpython/adapters/threads.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"

/* Each step passes these on untouched and as its last act, so that they stay in registers. */
#define PARAMETERS \
    PyObject *object, void *a, void *b, void *c, void *d, const struct wh_py_wrapping *wrapping
#define ARGUMENTS object, a, b, c, d, wrapping

static inline PyObject *proceed(PARAMETERS)
{
    return wrapping->original(object, a, b, c, d);
}

/* Notes the stack of an acquisition just made. Returns false if it was a Condition's own. */
WH_HOT WH_OUT_OF_LINE static bool learn_place(struct wh_live_thread *self, struct wh_instance *lock,
                                              struct wh_live_usage *usage, unsigned depth,
                                              uint64_t frames_hash)
{
    uint32_t stack = wh_py_hashed_stack(self->python.state, depth, frames_hash);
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
    if (WH_UNLIKELY(marks & WH_NEAR_CONDITION))
        wh_py_condition_entered(self, lock);
    return true;
}

/* The more often a lock is taken, and the less it is wanted, the less of its stack is read. */
static inline bool note_place(struct wh_live_thread *self, struct wh_instance *lock,
                              struct wh_live_usage *usage, bool coarse, bool ordered)
{
    if (coarse && !wh_recording()) {
        usage->last_frames_hash = usage->last_stack = 0;
        return true;
    }
    bool is_hot = wh_recording() ? coarse && !ordered : usage->brief_holds >= WH_MOST_DORMANT_HOLDS;
    unsigned depth = is_hot ? WH_HOT_STACK : WH_SHORT_STACK;
    uint64_t frames_hash = wh_py_hash_frames(wh_py_thread_state(self), depth);
    return frames_hash == usage->last_frames_hash ||
           learn_place(self, lock, usage, depth, frames_hash);
}

/* Under the GIL, this cannot block. So the call comes first, and needs no intent. */
static inline PyObject *acquire(PARAMETERS, bool reentrant)
{
    struct wh_live_thread *self = wh_self;
    const struct wh_recent *recent = wh_instance_slot(&self->actor, object, WH_BY_OBJECT);
    struct wh_instance *lock = recent->instance;
    struct wh_live_usage *usage = recent->usage;
    if (!wh_instance_is_still(recent, object))
        return wh_py_dispatch(ARGUMENTS);
    bool reenters = reentrant && lock->owner == self->actor.id;
    if (!reenters && WH_UNLIKELY(lock->owner || lock->acquirers || lock->may_be_held_unseen))
        return wh_py_dispatch(ARGUMENTS);
    bool ordered = !reenters && self->actor.holding &&
                   wh_py_waits_for_ever(&(struct wh_py_call){wrapping, object, {a, b, c, d}});

    PyObject *result = proceed(ARGUMENTS);
    if (WH_UNLIKELY(result != wh_py._Py_TrueStruct)) {
        usage->failed_tries += result != NULL;
    } else if (reenters) {
        lock->depth++;
        usage->reentries++;
    } else {
        bool coarse = wh_py_may_estimate(lock, usage);
        uint64_t now = coarse ? 0 : wh_now();
        if (!note_place(self, lock, usage, coarse, ordered))
            return result;
        WH_INSIDE;
        usage->acquisitions++;
        wh_hold_begin(&self->actor, lock, usage,
                      (struct wh_acquisition){
                          .stack = usage->last_stack, .ordered = ordered, .coarse = coarse},
                      coarse ? wh_hold_start_time(&self->actor, usage, true) : now);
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
    struct wh_live_thread *self = wh_self;
    struct wh_recent recent = *wh_instance_slot(&self->actor, object, WH_BY_OBJECT);
    struct wh_instance *lock = recent.instance;
    if (!wh_instance_is_still(&recent, object) || WH_UNLIKELY(WH_LOAD(lock->owner) != self->id))
        return wh_py_dispatch(ARGUMENTS);
    struct wh_hold *hold = lock->hold;
    if (lock->depth > 1)
        lock->depth--;
    else if (WH_UNLIKELY(!hold || !wh_hold_end_simply(&self->actor, hold)))
        return wh_py_dispatch(ARGUMENTS);
    return proceed(ARGUMENTS);
}

WH_HOT WH_OUT_OF_LINE static PyObject *probe_queue(PARAMETERS)
{
    struct wh_recent recent = *wh_instance_slot(&wh_self->actor, object, WH_BY_OBJECT);
    if (wh_instance_is_still(&recent, object) && wh_py_queue_probed_again(wh_self, recent.instance))
        return proceed(ARGUMENTS);
    return wh_py_dispatch(ARGUMENTS);
}

static inline const struct wh_recent *recent_at(const PyObject *object)
{
    static const struct wh_recent none;
    struct wh_live_thread *self = wh_current_if_known();
    return WH_LIKELY(self) ? wh_instance_slot(&self->actor, object, WH_BY_OBJECT) : &none;
}

WH_HOT PyObject *wh_py_enter_lock(PARAMETERS)
{
    const struct wh_recent *recent = recent_at(object);
    if (recent->shortcut == WH_SHORTCUT_PYTHON_LOCK)
        return acquire_lock(ARGUMENTS);
    if (recent->shortcut != WH_SHORTCUT_INNER_LOCK || !wh_instance_is_still(recent, object))
        return wh_py_dispatch(ARGUMENTS);
    if (recent->instance->inner_users)
        return probe_queue(ARGUMENTS);
    recent->instance->inner_users = 1;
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
    const struct wh_recent *recent = recent_at(object);
    if (recent->shortcut == WH_SHORTCUT_PYTHON_LOCK)
        return release_lock(ARGUMENTS);
    if (recent->shortcut != WH_SHORTCUT_INNER_LOCK || !wh_instance_is_still(recent, object))
        return wh_py_dispatch(ARGUMENTS);
    recent->instance->inner_users -= recent->instance->inner_users > 0;
    return proceed(ARGUMENTS);
}

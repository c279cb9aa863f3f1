#include "tracer/cpython/locks.h"

#include "tracer/state/hold.h"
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

struct wh_py_outcome wh_py_contend(struct wh_live_thread *self, const struct wh_py_call *call,
                                   struct wh_awaited awaited)
{
    struct wh_instance *lock = wh_py_layout.free_threaded ? NULL : awaited.instance;
    if (lock)
        lock->acquirers++;
    struct wh_py_outcome outcome = wh_py_proceed_awaiting(self, call, awaited);
    if (lock)
        lock->acquirers -= lock->acquirers > 0;
    return outcome;
}

PyObject *wh_py_acquire_lock(struct wh_live_thread *self, const struct wh_py_call *call,
                             struct wh_awaited awaited, bool reentrant)
{
    struct wh_py_outcome outcome = wh_py_contend(self, call, awaited);
    struct wh_instance *lock = awaited.instance;
    struct wh_live_usage *usage = wh_usage(self->acting, awaited.resource, WH_OP_ACQUIRE);
    if (WH_UNLIKELY(outcome.result != wh_py._Py_TrueStruct)) {
        usage->failed_tries += outcome.result && !outcome.waited;
    } else if (reentrant && lock && lock->owner == self->acting->id) {
        lock->depth++;
        usage->reentries++;
    } else {
        WH_INSIDE;
        usage->acquisitions++;
        struct wh_acquisition how = {
            .stack = awaited.stack, .ordered = self->acting->holding && wh_py_waits_for_ever(call)};
        how.coarse = lock && wh_py_may_estimate(lock, usage);
        if (WH_LIKELY(lock))
            wh_hold_begin(self->acting, lock, usage, how,
                          outcome.waited && !how.coarse
                              ? outcome.now
                              : wh_hold_start_time(self->acting, usage, how.coarse));
    }
    return outcome.result;
}

void wh_py_release_lock(struct wh_live_thread *self, struct wh_instance *lock, bool reentrant)
{
    uint32_t owner = WH_LOAD(lock->owner);
    if (reentrant && (owner != self->acting->id || --lock->depth))
        return;
    if (WH_LIKELY(owner == self->acting->id && lock->hold))
        wh_hold_end(self->acting, lock->hold, 0);
    else if (owner)
        wh_hold_break(self->acting, lock, wh_now());
}

WH_OUT_OF_LINE void wh_py_resume_hold(struct wh_live_thread *self, struct wh_instance *lock,
                                      uint32_t stack)
{
    WH_INSIDE;
    wh_hold_begin(self->acting, lock, wh_usage(self->acting, lock->resource, WH_OP_ACQUIRE),
                  (struct wh_acquisition){.stack = stack}, wh_now());
}

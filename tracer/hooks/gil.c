#include "tracer/hooks/gil.h"

#include "tracer/base/clock.h"
#include "tracer/base/libc.h"
#include "tracer/cpython/patch.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/stacks.h"
#include "tracer/hooks/life.h"
#include "tracer/state/lifetime.h"

#include <limits.h>

enum {
    LONGEST_UNSEEN_WAIT_US = 5000
};

#define LAYOUT_OF(part, member) \
    ((const struct wh_gil_layout *)((const char *)(part)-offsetof(struct wh_gil_layout, member)))

void wh_gil_part_made(const void *part, const void *caller)
{
    /* create_gil() makes the mutex, the switch mutex, the condition and the switch condition. */
    static __thread const void *last[3];
    const struct wh_gil_layout *layout = LAYOUT_OF(part, switch_cond);
    bool is_gil =
        last[0] == &layout->mutex && last[1] == &layout->switch_mutex && last[2] == &layout->cond;
    last[0] = last[1];
    last[1] = last[2];
    last[2] = part;
    if (!is_gil || wh_busy)
        return;

    wh_python_starts(caller);
    struct wh_live_thread *self = wh_current();
    if (!self || !wh_image_has(&wh_py.image, caller))
        return;
    WH_INSIDE;
    /* An embedder may start Python again after finalising it, and that makes new types. */
    if (wh_py.known && !wh_py.Py_IsInitialized()) {
        WH_STORE(wh_py_patch_is_due, true);
        WH_EACH_THREAD (thread)
            WH_STORE(thread->python.own_state, NULL);
    }
    wh_gil_created(self, layout);
}

bool wh_gil_signalled_simply(const pthread_cond_t *cond)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (WH_UNLIKELY(!self))
        return false;
    WH_INSIDE;
    const struct wh_gil_layout *layout = WH_MAIN_GIL->layout;
    if (cond == &layout->cond)
        return wh_gil_dropped_simply(self, WH_MAIN_GIL);
    return WH_LIKELY(self->python.state == layout->last_holder && !wh_py_layout.free_threaded &&
                     !WH_LOAD(wh_py_hooks_threads)) &&
           wh_gil_taken_simply(self, WH_MAIN_GIL);
}

WH_HOT void wh_gil_signalled(struct wh_gil *gil, const pthread_cond_t *cond)
{
    if (WH_UNLIKELY(!wh_self))
        wh_python_runs();
    struct wh_live_thread *self = wh_current();
    if (!self)
        return;
    WH_INSIDE;
    if (cond == &gil->layout->cond) {
        bool is_wanted = WH_LOAD(gil->instance->waiters.count) && self->gil.is_held;
        wh_gil_dropped(self, gil,
                       is_wanted ? wh_py_stack_at_drop(self, gil->layout->last_holder) : 0);
        return;
    }
    WH_STORE(self->python.state, gil->layout->last_holder);
    if (WH_UNLIKELY(self->id == 1 && !self->gil.takes && !wh_py_layout.free_threaded))
        self->python.own_state = self->python.state; /* the one that Python starts with */
    /* A free-threaded build's struct starts with `enabled`, which is INT_MAX once on for good. */
    if (wh_py_layout.free_threaded)
        self->gil.is_transient = ((const int *)gil->layout)[-2] != INT_MAX;
    bool waited = self->gil.wait.start_ns || self->gil.forced.at_ns;
    wh_gil_taken(self, gil, WH_UNLIKELY(waited) ? wh_py_stack_at_take(self) : 0);
    wh_py_profiling_follow(self->python.state);
}

static void note_wanted(struct wh_gil *gil)
{
    struct wh_live_thread *self = wh_current();
    if (self) {
        WH_INSIDE;
        wh_gil_wanted(self, gil);
    }
}

int wh_gil_timedwait(struct wh_gil *gil, pthread_cond_t *cond, pthread_mutex_t *mutex,
                     const struct timespec *until)
{
    const struct wh_gil_layout *layout = gil->layout;
    /* With no session a wait matters only if it lasts, and then it times out every interval. */
    if (wh_recording() || layout->interval_us > LONGEST_UNSEEN_WAIT_US)
        note_wanted(gil);
    unsigned long switches = layout->switch_number;
    int status = wh_libc.pthread_cond_timedwait(cond, mutex, until);
    if (status != ETIMEDOUT)
        return status;
    note_wanted(gil);
    /* On these terms take_gil() now asks the holder to let go. */
    if (layout->locked && layout->switch_number == switches)
        gil->drop_requested = true;
    return status;
}

WH_COLD void wh_gil_left(const struct wh_gil *gil, const pthread_mutex_t *mutex)
{
    if (mutex == &gil->layout->mutex && wh_self && wh_self->gil.is_held)
        wh_py_patch_when_ready();
}

/* sem_* and sched_yield, where the interpreter's locks reach libc. */
#include "tracer/base/clock.h"
#include "tracer/cpython/api.h"
#include "tracer/cpython/parking.h"
#include "tracer/cpython/stacks.h"
#include "tracer/hooks/native.h"
#include "tracer/hooks/sleep.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/task.h"
#include "tracer/state/wait.h"

#include <string.h>

static int block(sem_t *semaphore, struct wh_deadline deadline)
{
    if (!deadline.at)
        return WH_REAL(sem_wait)(semaphore);
    if (deadline.clock == CLOCK_REALTIME)
        return WH_REAL(sem_timedwait)(semaphore, deadline.at);
    return WH_REAL(sem_clockwait)(semaphore, deadline.clock, deadline.at);
}

static bool try_first(sem_t *semaphore)
{
    WH_KEEP_ERRNO;
    pthread_testcancel(); /* the real call is a cancellation point even if it need not wait */
    return sem_trywait(semaphore) == 0;
}

/* NULL for one that processes share, where a post seen here may have gone to another. */
static const void *private_address(const sem_t *semaphore)
{
    int is_shared; /* the second member of glibc's struct new_sem */
    memcpy(&is_shared, semaphore->__size + sizeof(uint64_t), sizeof is_shared);
    return is_shared ? NULL : semaphore;
}

static int wait_for_python(struct wh_live_thread *self, sem_t *semaphore,
                           struct wh_deadline deadline)
{
    struct wh_wait *wait;
    {
        WH_INSIDE;
        wait = wh_py_park(self, semaphore, deadline.at != NULL);
        if (wait)
            wh_fall_asleep(semaphore);
    }
    int status = block(semaphore, deadline);
    if (wait && self == wh_current()) {
        WH_INSIDE;
        wh_wake_up(wait, semaphore, status == 0 && private_address(semaphore));
        /* A Python call's wait lasts until it returns, unless it is off to run a signal handler. */
        bool interrupted = status != 0 && errno == EINTR;
        if (!wait->for_intent || interrupted)
            wh_wait_end(&self->actor, wait, wh_now(), status != 0);
    }
    return status;
}

static int wait_until(sem_t *semaphore, struct wh_deadline deadline, const void *caller)
{
    struct wh_live_thread *self = wh_deadline_is_valid(deadline) ? wh_current() : NULL;
    bool is_python = self && (self->actor.intent.is_on || wh_image_has(&wh_py.image, caller));
    /* Without the wrappers, a lock cannot be told from a queue or an event. */
    if (!self || (is_python && !WH_LOAD(wh_py.patched)))
        return block(semaphore, deadline);
    if (try_first(semaphore))
        return 0;
    if (is_python)
        return wait_for_python(self, semaphore, deadline);
    struct wh_sleep sleep = {WH_KIND_NATIVE_SYNC, caller, private_address(semaphore),
                             .timed = deadline.at != NULL};
    wh_native_sleep(self, sleep);
    int status = block(semaphore, deadline);
    wh_native_wake(self, sleep, status != 0);
    return status;
}

WH_EXPORT int sem_wait(sem_t *semaphore)
{
    return wait_until(semaphore, (struct wh_deadline){0}, WH_CALLER());
}

WH_EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    return wait_until(semaphore, (struct wh_deadline){until, CLOCK_REALTIME}, WH_CALLER());
}

WH_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    return wait_until(semaphore, (struct wh_deadline){until, clock}, WH_CALLER());
}

static void post_for_python(struct wh_live_thread *self, sem_t *semaphore)
{
    WH_INSIDE;
    struct wh_waker note = wh_running_waker(self, 0, wh_now());
    /* Before 3.13, SimpleQueue.get() wakes the next getter, and only passes on what woke itself. */
    if (wh_py_layout.minor < 13 && self->actor.intent.is_on &&
        self->actor.intent.awaited.op == WH_OP_GET && self->actor.intent.awaited.instance)
        note = self->actor.intent.waited ? self->actor.wait.waker : (struct wh_waker){0};
    else
        note.stack = wh_py_stack_at_post(self);
    wh_py_unpark(self, semaphore, note.stack);
    wh_note_waker(semaphore, note, WH_RELEASES);
}

WH_OUT_OF_LINE static int post_slowly(sem_t *semaphore, const void *caller)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!wh_image_has(&wh_py.image, caller))
        wh_native_signal(semaphore, caller, WH_WAKES_ONE);
    else if (self)
        post_for_python(self, semaphore);
    return WH_REAL(sem_post)(semaphore);
}

WH_HOT WH_EXPORT int sem_post(sem_t *semaphore)
{
    if (WH_UNLIKELY((wh_recording() && wh_may_wake(semaphore)) || !wh_libc.sem_post))
        return post_slowly(semaphore, WH_CALLER());
    return wh_libc.sem_post(semaphore);
}

WH_EXPORT int sched_yield(void)
{
    struct wh_live_thread *self = wh_py_layout.free_threaded ? wh_current_if_known() : NULL;
    if (!self)
        return WH_REAL(sched_yield)();
    {
        WH_INSIDE;
        uint64_t now = wh_now();
        if (self->actor.intent.is_on && !self->actor.intent.waited)
            wh_intent_block(&self->actor, now);
        else if (!self->python.spin.since_ns ||
                 wh_since(self->python.spin.last_ns, now) > WH_SPIN_GAP_NS)
            self->python.spin.since_ns = now;
    }
    int status = wh_libc.sched_yield();
    self->python.spin.last_ns = wh_now();
    return status;
}

/* pthread_cond_*. */
#include "tracer/hooks/cond.h"

#include "tracer/hooks/gil.h"
#include "tracer/hooks/mutex.h"
#include "tracer/hooks/turn.h"
#include "tracer/state/lifetime.h"

WH_EXPORT int pthread_cond_init(pthread_cond_t *cond, const pthread_condattr_t *attributes)
{
    wh_gil_part_made(cond, WH_CALLER());
    return WH_REAL(pthread_cond_init)(cond, attributes);
}

WH_EXPORT int pthread_cond_destroy(pthread_cond_t *cond)
{
    struct wh_gil *gil = wh_gil_of(cond);
    if (gil)
        wh_gil_destroyed(wh_current(), gil);
    return WH_REAL(pthread_cond_destroy)(cond);
}

WH_OUT_OF_LINE static int signal_slowly(pthread_cond_t *cond, const void *caller)
{
    struct wh_gil *gil = wh_gil_of(cond);
    if (gil)
        wh_gil_signalled(gil, cond);
    else if (wh_may_wake(cond))
        wh_native_signal(cond, caller, WH_WAKES_ONE);
    return WH_REAL(pthread_cond_signal)(cond);
}

WH_HOT WH_EXPORT int pthread_cond_signal(pthread_cond_t *cond)
{
    if (WH_LIKELY(wh_gil_has_part(WH_MAIN_GIL, cond) && wh_gil_signalled_simply(cond)))
        return wh_libc.pthread_cond_signal(cond);
    return signal_slowly(cond, WH_CALLER());
}

WH_EXPORT int pthread_cond_broadcast(pthread_cond_t *cond)
{
    if (wh_may_wake(cond))
        wh_native_signal(cond, WH_CALLER(), WH_WAKES_ALL);
    return WH_REAL(pthread_cond_broadcast)(cond);
}

/* A condition wait is not a hold. */
struct wh_condition_wait wh_condition_wait_begin(const void *cond, struct wh_native mutex)
{
    bool is_shared = WH_LOAD(((const pthread_cond_t *)cond)->__data.__wrefs) & 1;
    struct wh_condition_wait wait = {
        wh_current(),
        mutex,
        {WH_KIND_NATIVE_SYNC, mutex.caller, is_shared ? NULL : cond, .timed = mutex.may_give_up},
        false,
        ECANCELED,
        wh_turn_by_proxy(mutex.caller)};
    if (wait.self) {
        wait.was_held = wh_native_release(wait.self, mutex);
        wh_native_sleep(wait.self, wait.sleep);
    }
    return wait;
}

void wh_condition_wait_end(void *pointer)
{
    const struct wh_condition_wait *wait = pointer;
    if (wait->self && wait->self == wh_current()) {
        wh_native_wake(wait->self, wait->sleep, wait->status != 0);
        wh_turn_go_on(wait->loop);
        if (wait->was_held && wait->status != ENOTRECOVERABLE)
            wh_native_resume(wait->self, wait->mutex);
    }
}

#define RETURN_WAIT(mutex, timed, call) \
    WH_RETURN_CONDITION_WAIT(           \
        cond, ((struct wh_native){mutex, WH_CALLER(), &wh_mutex_primitive, false, timed}), call)

WH_EXPORT int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex)
{
    if (wh_gil_of(cond)) {
        int status = wh_libc.pthread_cond_wait(cond, mutex);
        if (wh_current())
            wh_gil_handed_over(wh_self);
        return status;
    }
    RETURN_WAIT(mutex, false, WH_REAL(pthread_cond_wait)(cond, mutex));
}

WH_EXPORT int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                     const struct timespec *until)
{
    struct wh_gil *gil = wh_gil_of(cond);
    if (gil)
        return wh_gil_timedwait(gil, cond, mutex, until);
    RETURN_WAIT(mutex, true, WH_REAL(pthread_cond_timedwait)(cond, mutex, until));
}

WH_EXPORT int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *until)
{
    RETURN_WAIT(mutex, true, WH_REAL(pthread_cond_clockwait)(cond, mutex, clock, until));
}

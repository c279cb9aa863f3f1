/* pthread_mutex_*. A lock is tried first: only a failed try costs more than some counting. */
#include "tracer/cpython/patch.h"
#include "tracer/hooks/gil.h"
#include "tracer/hooks/native.h"
#include "tracer/state/gil.h"

#define USE(gives_up)                                        \
    (struct wh_native)                                       \
    {                                                        \
        mutex, WH_CALLER(), WH_FAMILY_MUTEX, false, gives_up \
    }

static inline struct wh_thread *tracing(const pthread_mutex_t *mutex)
{
    return wh_gil_of(mutex) ? NULL : wh_current();
}

WH_EXPORT int pthread_mutex_init(pthread_mutex_t *mutex, const pthread_mutexattr_t *attributes)
{
    wh_gil_part_made(mutex, WH_CALLER());
    wh_native_forget(mutex);
    return WH_REAL(pthread_mutex_init)(mutex, attributes);
}

WH_EXPORT int pthread_mutex_destroy(pthread_mutex_t *mutex)
{
    int status = WH_REAL(pthread_mutex_destroy)(mutex);
    if (status == 0)
        wh_native_forget(mutex);
    return status;
}

WH_HOT WH_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    struct wh_thread *self = tracing(mutex);
    if (!self)
        return WH_REAL(pthread_mutex_lock)(mutex);
    int status = wh_libc.pthread_mutex_trylock(mutex);
    if (WH_LIKELY(status != EBUSY))
        return wh_native_acquired(self, USE(false), status);
    wh_native_wait(self, USE(false));
    return wh_native_waited(self, USE(false), wh_libc.pthread_mutex_lock(mutex));
}

WH_EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    struct wh_thread *self = tracing(mutex);
    int status = WH_REAL(pthread_mutex_trylock)(mutex);
    return self ? wh_native_tried(self, USE(true), status) : status;
}

static int lock_until(struct wh_native use, struct wh_deadline deadline)
{
    pthread_mutex_t *mutex = (pthread_mutex_t *)use.address;
    struct wh_thread *self = wh_deadline_is_valid(deadline) ? tracing(mutex) : NULL;
    if (self) {
        int status = wh_libc.pthread_mutex_trylock(mutex);
        if (status != EBUSY)
            return wh_native_acquired(self, use, status);
        wh_native_wait(self, use);
    }
    int status = deadline.clock == CLOCK_REALTIME
                     ? WH_REAL(pthread_mutex_timedlock)(mutex, deadline.at)
                     : WH_REAL(pthread_mutex_clocklock)(mutex, deadline.clock, deadline.at);
    return self ? wh_native_waited(self, use, status) : status;
}

WH_EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until)
{
    return lock_until(USE(true), (struct wh_deadline){until, CLOCK_REALTIME});
}

WH_EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                      const struct timespec *until)
{
    return lock_until(USE(true), (struct wh_deadline){until, clock});
}

WH_HOT WH_EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    const struct wh_gil *gil = wh_gil_of(mutex);
    if (gil) {
        int status = wh_libc.pthread_mutex_unlock(mutex);
        if (WH_UNLIKELY(WH_LOAD(wh_py_patch_is_due)))
            wh_gil_left(gil, mutex);
        return status;
    }
    struct wh_thread *self = wh_current();
    if (self)
        wh_native_release(self, USE(false));
    return WH_REAL(pthread_mutex_unlock)(mutex);
}

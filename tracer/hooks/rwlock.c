/* pthread_rwlock_*. */
#include "tracer/hooks/native.h"
#include "tracer/state/lifetime.h"

static bool crosses_processes(const void *rwlock)
{
    return ((const pthread_rwlock_t *)rwlock)->__data.__shared;
}

static const struct wh_native_primitive primitive = {WH_KIND_RWLOCK,
                                                     .crosses_processes = crosses_processes};

#define USE(reads, gives_up)                             \
    (struct wh_native)                                   \
    {                                                    \
        rwlock, WH_CALLER(), &primitive, reads, gives_up \
    }

static int try_lock(struct wh_native use)
{
    pthread_rwlock_t *rwlock = (pthread_rwlock_t *)use.address;
    return use.shared ? WH_REAL(pthread_rwlock_tryrdlock)(rwlock)
                      : WH_REAL(pthread_rwlock_trywrlock)(rwlock);
}

static int block(struct wh_native use, struct wh_deadline deadline)
{
    pthread_rwlock_t *rwlock = (pthread_rwlock_t *)use.address;
    if (!deadline.at)
        return use.shared ? WH_REAL(pthread_rwlock_rdlock)(rwlock)
                          : WH_REAL(pthread_rwlock_wrlock)(rwlock);
    if (deadline.clock == CLOCK_REALTIME)
        return use.shared ? WH_REAL(pthread_rwlock_timedrdlock)(rwlock, deadline.at)
                          : WH_REAL(pthread_rwlock_timedwrlock)(rwlock, deadline.at);
    return use.shared ? WH_REAL(pthread_rwlock_clockrdlock)(rwlock, deadline.clock, deadline.at)
                      : WH_REAL(pthread_rwlock_clockwrlock)(rwlock, deadline.clock, deadline.at);
}

static int lock(struct wh_native use, const struct timespec *until, clockid_t clock)
{
    struct wh_deadline deadline = {until, clock};
    struct wh_live_thread *self = wh_deadline_is_valid(deadline) ? wh_current() : NULL;
    if (!self)
        return block(use, deadline);
    int status = try_lock(use);
    if (status != EBUSY)
        return wh_native_acquired(self, use, status);
    wh_native_wait(self, use);
    return wh_native_waited(self, use, block(use, deadline));
}

static int try_once(struct wh_native use)
{
    struct wh_live_thread *self = wh_current();
    int status = try_lock(use);
    return self ? wh_native_tried(self, use, status) : status;
}

WH_EXPORT int pthread_rwlock_init(pthread_rwlock_t *rwlock, const pthread_rwlockattr_t *attributes)
{
    wh_native_forget(rwlock);
    return WH_REAL(pthread_rwlock_init)(rwlock, attributes);
}

WH_EXPORT int pthread_rwlock_destroy(pthread_rwlock_t *rwlock)
{
    wh_native_forget(rwlock);
    return WH_REAL(pthread_rwlock_destroy)(rwlock);
}

#define DEFINE_HOOKS(mode, reads)                                                             \
    WH_EXPORT int pthread_rwlock_##mode##lock(pthread_rwlock_t *rwlock)                       \
    {                                                                                         \
        return lock(USE(reads, false), NULL, CLOCK_REALTIME);                                 \
    }                                                                                         \
    WH_EXPORT int pthread_rwlock_try##mode##lock(pthread_rwlock_t *rwlock)                    \
    {                                                                                         \
        return try_once(USE(reads, true));                                                    \
    }                                                                                         \
    WH_EXPORT int pthread_rwlock_timed##mode##lock(pthread_rwlock_t *rwlock,                  \
                                                   const struct timespec *until)              \
    {                                                                                         \
        return lock(USE(reads, true), until, CLOCK_REALTIME);                                 \
    }                                                                                         \
    WH_EXPORT int pthread_rwlock_clock##mode##lock(pthread_rwlock_t *rwlock, clockid_t clock, \
                                                   const struct timespec *until)              \
    {                                                                                         \
        return lock(USE(reads, true), until, clock);                                          \
    }

DEFINE_HOOKS(rd, true)
DEFINE_HOOKS(wr, false)

WH_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *rwlock)
{
    struct wh_live_thread *self = wh_current();
    if (self)
        wh_native_release(self, USE(false, false));
    return WH_REAL(pthread_rwlock_unlock)(rwlock);
}

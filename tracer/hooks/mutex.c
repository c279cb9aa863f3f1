/* pthread_mutex_*. A lock is tried first: only a failed try costs more than some counting. */
#include "tracer/cpython/patch.h"
#include "tracer/hooks/gil.h"
#include "tracer/hooks/native.h"
#include "tracer/state/lock.h"

#include <linux/futex.h>

enum {
    NOT_TRIED = -1,
};

/* glibc's trylock leaves a robust mutex locked when it finds it beyond recovery. */
static inline bool may_try(const pthread_mutex_t *mutex)
{
    return WH_LIKELY(!(mutex->__data.__kind & WH_MUTEX_ROBUST));
}

/* As pthread_mutex_trylock, or NOT_TRIED for one that looks free and may not be tried. */
static int try_first(const struct wh_live_thread *self, pthread_mutex_t *mutex)
{
    if (may_try(mutex))
        return wh_libc.pthread_mutex_trylock(mutex);
    pid_t owner = WH_LOAD(mutex->__data.__lock) & FUTEX_TID_MASK;
    bool reenters =
        owner == self->tid && (mutex->__data.__kind & WH_MUTEX_TYPE) == PTHREAD_MUTEX_RECURSIVE;
    return owner && !reenters ? EBUSY : NOT_TRIED;
}

static inline struct wh_native use_of(const pthread_mutex_t *mutex, const void *caller,
                                      bool may_give_up)
{
    return (struct wh_native){mutex, caller, WH_FAMILY_MUTEX, false, may_give_up};
}

static inline struct wh_live_thread *tracing(const pthread_mutex_t *mutex)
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

/* `status` is that of the try. */
WH_OUT_OF_LINE static int lock_after_try(struct wh_live_thread *self, pthread_mutex_t *mutex,
                                         const void *caller, int status)
{
    struct wh_native use = use_of(mutex, caller, false);
    if (status == NOT_TRIED)
        return wh_native_acquired(self, use, wh_libc.pthread_mutex_lock(mutex));
    if (status != EBUSY)
        return wh_native_acquired(self, use, status);
    wh_native_wait(self, use);
    return wh_native_waited(self, use, wh_libc.pthread_mutex_lock(mutex));
}

WH_OUT_OF_LINE static int lock_slowly(pthread_mutex_t *mutex, const void *caller)
{
    struct wh_live_thread *self = tracing(mutex);
    if (!self)
        return WH_REAL(pthread_mutex_lock)(mutex);
    return lock_after_try(self, mutex, caller, try_first(self, mutex));
}

WH_HOT WH_OUT_OF_LINE static int lock_own(pthread_mutex_t *mutex, const void *caller)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (WH_UNLIKELY(!self))
        return lock_slowly(mutex, caller);
    int status = NOT_TRIED;
    {
        WH_INSIDE;
        const struct wh_recent_lock *recent = wh_lock_slot(self, mutex, WH_FAMILY_MUTEX);
        if (WH_LIKELY(recent->shortcut == WH_SHORTCUT_MUTEX) && wh_lock_is_still(recent, mutex) &&
            may_try(mutex)) {
            struct wh_lock *lock = recent->lock;
            struct wh_live_usage *usage = recent->usage;
            status = wh_libc.pthread_mutex_trylock(mutex);
            if (WH_LIKELY(status == 0 && wh_mutex_acquired_simply(self, mutex, lock, usage)))
                return 0;
        }
    }
    return status == NOT_TRIED ? lock_slowly(mutex, caller)
                               : lock_after_try(self, mutex, caller, status);
}

/* A sleep on either of the GIL's mutexes is part of the wait for it. */
WH_COLD static int lock_gil_after_forced_drop(pthread_mutex_t *mutex)
{
    struct wh_live_thread *self = wh_current_if_known();
    bool is_switch = mutex == &WH_MAIN_GIL->layout->switch_mutex;
    if (self && !is_switch) {
        WH_INSIDE;
        wh_gil_approached(self);
    }
    int status = wh_libc.pthread_mutex_lock(mutex);
    if (self && is_switch) {
        WH_INSIDE;
        wh_gil_handed_over(self);
    }
    return status;
}

WH_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!wh_gil_has_part(WH_MAIN_GIL, mutex))
        return lock_own(mutex, WH_CALLER());
    if (WH_UNLIKELY(wh_self && wh_self->forced.at_ns))
        return lock_gil_after_forced_drop(mutex);
    return wh_libc.pthread_mutex_lock(mutex);
}

WH_EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    struct wh_live_thread *self = tracing(mutex);
    int status = WH_REAL(pthread_mutex_trylock)(mutex);
    return self ? wh_native_tried(self, use_of(mutex, WH_CALLER(), true), status) : status;
}

static int lock_until(struct wh_native use, struct wh_deadline deadline)
{
    pthread_mutex_t *mutex = (pthread_mutex_t *)use.address;
    struct wh_live_thread *self = wh_deadline_is_valid(deadline) ? tracing(mutex) : NULL;
    int tried = self ? try_first(self, mutex) : NOT_TRIED;
    if (tried == EBUSY)
        wh_native_wait(self, use);
    else if (tried != NOT_TRIED)
        return wh_native_acquired(self, use, tried);
    int status = deadline.clock == CLOCK_REALTIME
                     ? WH_REAL(pthread_mutex_timedlock)(mutex, deadline.at)
                     : WH_REAL(pthread_mutex_clocklock)(mutex, deadline.clock, deadline.at);
    if (!self)
        return status;
    return tried == EBUSY ? wh_native_waited(self, use, status)
                          : wh_native_acquired(self, use, status);
}

WH_EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until)
{
    return lock_until(use_of(mutex, WH_CALLER(), true),
                      (struct wh_deadline){until, CLOCK_REALTIME});
}

WH_EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                      const struct timespec *until)
{
    return lock_until(use_of(mutex, WH_CALLER(), true), (struct wh_deadline){until, clock});
}

WH_HOT WH_OUT_OF_LINE static int unlock_slowly(pthread_mutex_t *mutex, const void *caller)
{
    const struct wh_gil *gil = wh_gil_of(mutex);
    if (gil) {
        int status = wh_libc.pthread_mutex_unlock(mutex);
        if (WH_UNLIKELY(WH_LOAD(wh_py_patch_is_due)))
            wh_gil_left(gil, mutex);
        return status;
    }
    struct wh_live_thread *self = wh_current();
    if (self)
        wh_native_release(self, use_of(mutex, caller, false));
    return WH_REAL(pthread_mutex_unlock)(mutex);
}

WH_HOT WH_OUT_OF_LINE static int unlock_own(pthread_mutex_t *mutex, const void *caller)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (WH_LIKELY(self && wh_mutex_released_simply(self, mutex)))
        return wh_libc.pthread_mutex_unlock(mutex);
    return unlock_slowly(mutex, caller);
}

WH_EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (wh_gil_has_part(WH_MAIN_GIL, mutex) && WH_LIKELY(!WH_LOAD(wh_py_patch_is_due)))
        return wh_libc.pthread_mutex_unlock(mutex);
    return unlock_own(mutex, WH_CALLER());
}

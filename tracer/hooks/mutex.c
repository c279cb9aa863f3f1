/* pthread_mutex_*. A lock is tried first: only a failed try costs more than some counting. */
#include "tracer/hooks/mutex.h"

#include "tracer/cpython/patch.h"
#include "tracer/hooks/gil.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/lifetime.h"

#include <linux/futex.h>

enum {
    NOT_TRIED = -1,
    /* With no session, a thread's free mutexes are traced this often in a keyframe's time. */
    MOST_DORMANT_MUTEXES = 64,
    /* Bits of `__kind`, from glibc's pthreadP.h. */
    TYPE = 3,
    ROBUST = 16,
    INHERITS_PRIORITY = 32,
    PROCESS_SHARED = 128,
};

static inline const struct __pthread_mutex_s *inside_of(const void *mutex)
{
    return &((const pthread_mutex_t *)mutex)->__data;
}

bool wh_mutex_crosses_processes(const void *mutex)
{
    return inside_of(mutex)->__kind & PROCESS_SHARED;
}

unsigned wh_mutex_depth(const void *mutex)
{
    return inside_of(mutex)->__count;
}

bool wh_mutex_lets_anyone_unlock(const void *mutex)
{
    int kind = inside_of(mutex)->__kind;
    return !(kind & (ROBUST | INHERITS_PRIORITY)) &&
           ((kind & TYPE) == PTHREAD_MUTEX_NORMAL || (kind & TYPE) == PTHREAD_MUTEX_ADAPTIVE_NP);
}

const pid_t *wh_mutex_owner_tid(const void *mutex)
{
    return &inside_of(mutex)->__owner;
}

const struct wh_native_primitive wh_mutex_primitive = {WH_KIND_MUTEX, .has_short_way = true,
                                                       WH_BUILT_ON_A_MUTEX};

/* A mutex says itself who has it, which is all that a recording that starts later needs. */
static inline bool passes_through(const struct wh_live_thread *self)
{
    return self->dormant_mutexes >= MOST_DORMANT_MUTEXES && !wh_recording();
}

/* glibc's trylock leaves a robust mutex locked when it finds it beyond recovery. */
static inline bool may_try(const pthread_mutex_t *mutex)
{
    return WH_LIKELY(!(mutex->__data.__kind & ROBUST));
}

/* As pthread_mutex_trylock, or NOT_TRIED for one that looks free and may not be tried. */
static int try_first(const struct wh_live_thread *self, pthread_mutex_t *mutex)
{
    if (may_try(mutex))
        return wh_libc.pthread_mutex_trylock(mutex);
    pid_t owner = WH_LOAD(mutex->__data.__lock) & FUTEX_TID_MASK;
    bool reenters = owner == self->tid && (mutex->__data.__kind & TYPE) == PTHREAD_MUTEX_RECURSIVE;
    return owner && !reenters ? EBUSY : NOT_TRIED;
}

static inline struct wh_native use_of(const pthread_mutex_t *mutex, const void *caller,
                                      bool may_give_up)
{
    return (struct wh_native){mutex, caller, &wh_mutex_primitive, false, may_give_up};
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

/* The short ways. They return false if they have done nothing. */
static bool acquired_simply(struct wh_live_thread *self, const pthread_mutex_t *mutex,
                            struct wh_instance *lock, struct wh_live_usage *usage)
{
    if (!wh_hold_can_begin_simply(&self->actor, lock)) {
        struct wh_hold *hold =
            lock->owner == self->actor.id && mutex->__data.__count > 1 ? lock->hold : NULL;
        if (hold) {
            hold->depth++;
            usage->reentries++;
        }
        return hold != NULL;
    }
    struct wh_acquisition how = {
        .address = mutex, .ordered = true, .coarse = wh_usage_is_hot(usage)};
    if (WH_UNLIKELY(!how.coarse && usage->stacks_taken < WH_MOST_NATIVE_STACKS))
        return false;
    usage->acquisitions++;
    wh_hold_begin_simply(&self->actor, lock, usage, how,
                         wh_hold_start_time(&self->actor, usage, how.coarse));
    return true;
}

static bool released_simply(struct wh_live_thread *self, const pthread_mutex_t *mutex)
{
    WH_INSIDE;
    struct wh_hold *hold = self->actor.latest_hold;
    if (WH_UNLIKELY(!hold || hold->address != mutex || hold->instance->hold != hold))
        return false;
    if (hold->depth > 1) {
        hold->depth--;
        return true;
    }
    self->actor.latest_hold = hold->earlier;
    return wh_hold_end_simply(&self->actor, hold);
}

WH_OUT_OF_LINE static int lock_untraced(pthread_mutex_t *mutex, const void *caller)
{
    int status = wh_libc.pthread_mutex_trylock(mutex);
    if (WH_UNLIKELY(status))
        return lock_after_try(wh_self, mutex, caller, status);
    wh_self->actor.unseen_holds++;
    return 0;
}

WH_HOT WH_OUT_OF_LINE static int lock_own(struct wh_live_thread *self, pthread_mutex_t *mutex,
                                          const void *caller)
{
    if (!wh_recording())
        self->dormant_mutexes += self->dormant_mutexes < MOST_DORMANT_MUTEXES;
    int status = NOT_TRIED;
    {
        WH_INSIDE;
        const struct wh_recent *recent = wh_instance_slot(&self->actor, mutex, WH_BY_NATIVE_CALL);
        if (WH_LIKELY(recent->shortcut == WH_SHORTCUT_MUTEX) &&
            wh_instance_is_still(recent, mutex) && may_try(mutex)) {
            struct wh_instance *lock = recent->instance;
            struct wh_live_usage *usage = recent->usage;
            status = wh_libc.pthread_mutex_trylock(mutex);
            if (WH_LIKELY(status == 0 && acquired_simply(self, mutex, lock, usage)))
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
    if (!wh_gil_has_part(WH_MAIN_GIL, mutex)) {
        struct wh_live_thread *self = wh_current_if_known();
        if (WH_UNLIKELY(!self))
            return lock_slowly(mutex, WH_CALLER());
        if (passes_through(self) && may_try(mutex) && WH_LIKELY(WH_LOAD(wh_gil_count) == 1))
            return lock_untraced(mutex, WH_CALLER());
        return lock_own(self, mutex, WH_CALLER());
    }
    if (WH_UNLIKELY(wh_self && wh_self->gil.forced.at_ns))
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

/* Or may have been. The GIL's mutexes are needed while the patch is due. */
static inline bool was_untraced(const struct wh_live_thread *self, const pthread_mutex_t *mutex)
{
    return passes_through(self) && mutex->__data.__owner == self->tid &&
           WH_LIKELY(!WH_LOAD(wh_py_patch_is_due));
}

static inline int unlock_untraced(struct wh_live_thread *self, pthread_mutex_t *mutex)
{
    self->actor.unseen_holds -= self->actor.unseen_holds > 0;
    return wh_libc.pthread_mutex_unlock(mutex);
}

WH_HOT WH_OUT_OF_LINE static int unlock_own(pthread_mutex_t *mutex, const void *caller)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (WH_LIKELY(self && released_simply(self, mutex)))
        return wh_libc.pthread_mutex_unlock(mutex);
    if (self && was_untraced(self, mutex) && !wh_hold_of(&self->actor, mutex))
        return unlock_untraced(self, mutex);
    return unlock_slowly(mutex, caller);
}

WH_EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (wh_gil_has_part(WH_MAIN_GIL, mutex) && WH_LIKELY(!WH_LOAD(wh_py_patch_is_due)))
        return wh_libc.pthread_mutex_unlock(mutex);
    struct wh_live_thread *self = wh_self;
    if (WH_LIKELY(self) && !wh_busy && was_untraced(self, mutex) && !self->actor.holding)
        return unlock_untraced(self, mutex);
    return unlock_own(mutex, WH_CALLER());
}

#include "tracer/hooks/futex.h"

#include "tracer/base/clock.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/stacks.h"
#include "tracer/hooks/native.h"
#include "tracer/hooks/sleep.h"
#include "tracer/state/instance.h"

#include <linux/futex.h>

enum {
    ADDRESS,
    OPERATION,
    VALUE,
    TIMEOUT,
};

static const void *address_of(const struct wh_system_call *call)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): system calls take pointers as integers
    return (const void *)call->arguments[ADDRESS];
}

/*
 * The usual mutex on a futex is 0 if free, 1 if taken, and this if it is slept on. A condition's
 * counter passes through it too, but never comes down.
 */
static const uint32_t CONTENDED = 2;
static bool some_are_locks;

/* A library's own threads may idle behind a lock, so only Python's are taken to wait for one. */
static bool may_be_lock(const struct wh_live_thread *self, const struct wh_system_call *call)
{
    return (uint32_t)call->arguments[VALUE] == CONTENDED && self->has_python_name;
}

static struct wh_instance *lock_at(struct wh_live_thread *self, const void *address,
                                   enum wh_kind kind)
{
    WH_INSIDE;
    struct wh_instance *instance = wh_instance_find(&self->actor, address, WH_BY_NATIVE_CALL);
    return instance && instance->kind == kind ? instance : NULL;
}

/* After a sleep that may have been for a lock. */
static void learn(struct wh_live_thread *self, const void *address, const void *caller)
{
    WH_KEEP_ERRNO;
    uint32_t word;
    if (self != wh_current_if_known() || !wh_peek(address, &word, sizeof word))
        return;
    if (word < CONTENDED) {
        wh_native_adopt_unheld(self, WH_KIND_FUTEX_LOCK, address, caller);
        WH_STORE(some_are_locks, true);
    } else if (word > CONTENDED && lock_at(self, address, WH_KIND_FUTEX_LOCK)) {
        wh_native_forget(address);
    }
}

static long await_signal(struct wh_live_thread *self, const struct wh_system_call *call,
                         const void *caller)
{
    struct wh_sleep sleep = {WH_KIND_FUTEX, caller, address_of(call),
                             .timed = call->arguments[TIMEOUT] != 0};
    wh_native_sleep(self, sleep);
    long result = call->make(call);
    wh_native_wake(self, sleep, result != 0 && errno != EAGAIN);
    return result;
}

static long await_lock(struct wh_live_thread *self, enum wh_kind kind,
                       const struct wh_system_call *call, const void *caller)
{
    /* Only this kind has a word that says who has it. */
    const pid_t *owner_tid = kind == WH_KIND_PI_FUTEX ? address_of(call) : NULL;
    struct wh_instance *instance =
        wh_native_wait_unheld(self, kind, address_of(call), caller, owner_tid);
    if (instance)
        self->actor.wait.awaited.timed = call->arguments[TIMEOUT] != 0;
    long result = call->make(call);
    if (instance)
        wh_native_waited_unheld(result != 0 && errno != EAGAIN);
    return result;
}

static long sleep_on(struct wh_live_thread *self, const struct wh_system_call *call,
                     const void *caller)
{
    if (!may_be_lock(self, call))
        return await_signal(self, call, caller);
    long result = lock_at(self, address_of(call), WH_KIND_FUTEX_LOCK)
                      ? await_lock(self, WH_KIND_FUTEX_LOCK, call, caller)
                      : await_signal(self, call, caller);
    if (result == 0)
        learn(self, address_of(call), caller);
    return result;
}

/* Whoever lets go has had it. Where it took the lock is not seen, so this stack stands for that. */
static void unlock(struct wh_live_thread *self, enum wh_kind kind, const void *address,
                   const void *caller)
{
    struct wh_instance *instance = lock_at(self, address, kind);
    if (!instance)
        return;
    WH_INSIDE;
    bool is_wanted = WH_LOAD(instance->waiters.count) && wh_recording();
    instance->owner_stack = is_wanted ? wh_native_stack(self, caller, true) : 0;
    WH_STORE(instance->owner, self->actor.id);
    wh_native_release_unheld(self, instance, caller);
}

long wh_futex(const struct wh_system_call *call, const void *caller)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self || wh_native_is_own(caller))
        return call->make(call);
    /* Within a wait that is traced already, this is only how that one sleeps. */
    bool is_waiting = self->actor.wait.start_ns != 0;
    switch ((int)call->arguments[OPERATION] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return is_waiting ? call->make(call) : sleep_on(self, call, caller);
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
        return is_waiting ? call->make(call) : await_lock(self, WH_KIND_PI_FUTEX, call, caller);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        if (WH_LOAD(some_are_locks))
            unlock(self, WH_KIND_FUTEX_LOCK, address_of(call), caller);
        if (wh_may_wake(address_of(call)))
            wh_native_signal(address_of(call), caller,
                             (int)call->arguments[VALUE] > 1 ? WH_WAKES_ALL : WH_WAKES_ONE);
        break;
    case FUTEX_UNLOCK_PI:
        unlock(self, WH_KIND_PI_FUTEX, address_of(call), caller);
        break;
    default:
        break;
    }
    return call->make(call);
}

#include "tracer/hooks/futex.h"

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

static long sleep_on(struct wh_live_thread *self, const struct wh_system_call *call,
                     const void *caller)
{
    struct wh_sleep sleep = {WH_KIND_FUTEX, caller, address_of(call),
                             .timed = call->arguments[TIMEOUT] != 0};
    wh_native_sleep(self, sleep);
    long result = call->make(call);
    wh_native_wake(self, sleep, result != 0 && errno != EAGAIN);
    return result;
}

/* Only this kind has a word that says who has it. */
static long lock(struct wh_live_thread *self, const struct wh_system_call *call, const void *caller)
{
    struct wh_instance *instance =
        wh_native_wait_unheld(self, WH_KIND_PI_FUTEX, address_of(call), caller, address_of(call));
    if (instance)
        self->actor.wait.awaited.timed = call->arguments[TIMEOUT] != 0;
    long result = call->make(call);
    if (instance)
        wh_native_waited_unheld(result != 0);
    return result;
}

static void unlock(struct wh_live_thread *self, const void *address, const void *caller)
{
    WH_INSIDE;
    struct wh_instance *instance = wh_instance_find(&self->actor, address, WH_BY_NATIVE_CALL);
    if (instance && instance->kind == WH_KIND_PI_FUTEX) {
        WH_STORE(instance->owner, self->actor.id);
        wh_native_release_unheld(self, instance, caller);
    }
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
        return is_waiting ? call->make(call) : lock(self, call, caller);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        if (wh_may_wake(address_of(call)))
            wh_native_signal(address_of(call), caller,
                             (int)call->arguments[VALUE] > 1 ? WH_WAKES_ALL : WH_WAKES_ONE);
        break;
    case FUTEX_UNLOCK_PI:
        unlock(self, address_of(call), caller);
        break;
    default:
        break;
    }
    return call->make(call);
}

#include "tracer/hooks/initialiser.h"

#include "tracer/cpython/stacks.h"
#include "tracer/hooks/native.h"
#include "tracer/state/initialising.h"
#include "tracer/state/instance.h"
#include "tracer/state/wait.h"

/* It and the initialiser each write and then read the other's record, so one of them sees both. */
static void name_owner(struct wh_instance *instance, const void *address)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    WH_GUARD(instance);
    struct wh_initialising running = wh_initialising_at(address);
    instance->owner_stack = running.stack;
    WH_STORE(instance->owner, running.actor);
}

bool wh_initialiser_wait(struct wh_initialiser use)
{
    struct wh_live_thread *self = wh_current_if_known();
    struct wh_instance *instance =
        self ? wh_native_wait_unheld(self, use.kind, use.address, use.caller, NULL) : NULL;
    if (instance)
        name_owner(instance, use.address);
    return instance != NULL;
}

void wh_initialiser_waited(void)
{
    wh_native_waited_unheld(false);
}

void wh_initialiser_begin(struct wh_initialiser use)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self)
        return;
    WH_INSIDE;
    wh_initialising_begin((struct wh_initialising){use.address, self->actor.id,
                                                   wh_native_stack(self, use.caller, false)});
    struct wh_instance *instance = wh_instance_find(&self->actor, use.address, WH_BY_NATIVE_CALL);
    if (instance && instance->kind == use.kind) {
        /* The last one to try has failed. */
        if (WH_LOAD(instance->owner) != self->actor.id)
            wh_native_release_unheld(self, instance, use.caller);
        name_owner(instance, use.address);
    }
}

void wh_initialiser_end(struct wh_initialiser use)
{
    wh_initialising_end(use.address);
    struct wh_live_thread *self = wh_current_if_known();
    if (!self)
        return;
    WH_INSIDE;
    struct wh_instance *instance = wh_instance_find(&self->actor, use.address, WH_BY_NATIVE_CALL);
    if (instance && instance->kind == use.kind)
        wh_native_release_unheld(self, instance, use.caller);
}

#include "tracer/cpython/adapters/imports.h"

#include "tracer/cpython/frames.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/instance.h"
#include "tracer/state/text.h"

/* A _ModuleLock's waiter sleeps in `self.wakeup.acquire()`; its other calls do not block. */
static bool is_sleep(const struct wh_py_call *call, PyObject *module_lock)
{
    if (wh_py_arguments(call).count)
        return false;
    WH_OWNED *wakeup = wh_py_attribute(module_lock, "wakeup");
    return wakeup == call->object;
}

static struct wh_live_resource *resource_of(PyObject *module_lock, uint32_t stack)
{
    WH_OWNED *module = wh_py_attribute(module_lock, "name");
    char text[256];
    wh_py_read_text(NULL, module, text, sizeof text);
    struct wh_resource_event definition = {.kind = WH_KIND_IMPORT_LOCK,
                                           .name = wh_text(text),
                                           .site = stack,
                                           .waits_only = true,
                                           .adopted = true};
    return wh_resource_get(wh_resource_key(WH_KIND_IMPORT_LOCK, (uintptr_t)definition.name),
                           &definition);
}

PyObject *wh_py_acquire_for_import(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *module_lock = wh_py_local(wh_py_innermost(), 0);
    if (!is_sleep(call, module_lock))
        return wh_py_proceed(call);

    uint32_t stack = wh_py_own_stack(self->python.state, WH_FULL_STACK);
    struct wh_live_resource *resource = resource_of(module_lock, stack);
    const struct wh_live_thread *owner =
        wh_thread_by_handle((pthread_t)wh_py_integer_attribute(module_lock, "owner"));
    /* Keyed by the resource, which outlives each _ModuleLock of that name. */
    struct wh_instance *lock = wh_instance_find(&self->actor, resource, WH_BY_WAIT);
    if (!lock)
        lock = wh_instance_add(&self->actor, resource, WH_BY_WAIT, resource);
    if (lock)
        WH_STORE(lock->owner, owner ? owner->id : 0);

    struct wh_awaited awaited = {.resource = resource,
                                 .instance = lock,
                                 .stack = stack,
                                 .state = WH_LOCK_WAIT,
                                 .blames = true};
    return wh_py_proceed_awaiting(self, call, awaited).result;
}

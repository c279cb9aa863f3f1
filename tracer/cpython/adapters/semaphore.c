/* threading.Semaphore. */
#include "tracer/base/clock.h"
#include "tracer/cpython/adapter.h"
#include "tracer/cpython/locks.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/loan.h"
#include "tracer/state/usage.h"

static void describe(struct wh_resource_event *definition, struct wh_py_frame init,
                     PyObject *object)
{
    (void)object;
    definition->capacity = wh_py_as_capacity(wh_py_integer(wh_py_local(init, 1)));
    /* An executor counts its idle workers with one, twice a task, and lends nothing. */
    definition->waits_only = wh_py_module_is(wh_py_caller(init), "concurrent.futures.thread");
}

static void made(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks)
{
    (void)self, (void)marks;
    instance->is_quiet = instance->resource->definition.waits_only;
}

static void describe_wait(struct wh_awaited *awaited, uint32_t marks)
{
    (void)marks;
    awaited->op = WH_OP_ACQUIRE;
}

/* The value of the Semaphore whose method is running, or -1. */
static long permits_now(void)
{
    WH_EACH_PY_FRAME (frame, 2) {
        if (wh_py_function_is(frame, "acquire") || wh_py_function_is(frame, "release")) {
            WH_OWNED *value = wh_py_own_attribute(frame, "_value");
            return value ? wh_py_integer(value) : -1;
        }
    }
    return -1;
}

/* Notes whether a permit was taken or given back. */
static void leaving(struct wh_live_thread *self, struct wh_instance *instance)
{
    long permits = permits_now();
    if (permits < 0)
        return;
    /* acquire() may have waited while releases raised the value, so each release notes it too. */
    if (permits < instance->permits) {
        struct wh_live_usage *usage = wh_usage(self->acting, instance->resource, WH_OP_ACQUIRE);
        usage->acquisitions++;
        wh_loan_take(self->acting, instance, usage,
                     wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK), NULL, wh_now());
    } else if (permits > instance->permits) {
        wh_loan_return(self->acting, instance, NULL, wh_now());
    }
    instance->permits = permits;
}

static void entered(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks)
{
    (void)self, (void)marks;
    if (!instance->permits)
        instance->permits = (long)wh_max(permits_now() + 1, 1) - 1;
}

static bool only_tries(struct wh_live_thread *self, struct wh_instance *instance,
                       const struct wh_py_call *call)
{
    (void)self, (void)instance;
    return wh_py_only_tries(call);
}

const struct wh_py_adapter wh_py_semaphore_adapter = {"Semaphore",
                                                      .describe = describe,
                                                      .made = made,
                                                      .describe_wait = describe_wait,
                                                      .entered = entered,
                                                      .leaving = leaving,
                                                      .only_tries = only_tries};

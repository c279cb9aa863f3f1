/*
 * Hand-offs between a loop and other threads. A callback that call_soon_threadsafe() schedules runs
 * in a context that was copied for it, so a note under that context says who called.
 */
#include "tracer/base/clock.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/instance.h"

enum {
    SLOT_BITS = 11,
    FRAMES_OF_A_HANDLE = 4,
    FRAMES_OF_A_FUTURE = 4,
};

static const char SCHEDULER[] = "call_soon_threadsafe";

/* Addresses share these slots, and the latest has its own. */
static struct call {
    const PyObject *context;
    struct wh_waker caller;
} calls[1 << SLOT_BITS];

static struct chain {
    const PyObject *future;
    struct wh_instance *source;
    uint32_t source_id;
} chains[1 << SLOT_BITS];

static void (*free_context)(PyObject *);
static bool has_chains;

/* Another context is soon made at the same address. */
static void forget_context(PyObject *context)
{
    struct call *call = &calls[wh_slot_of(context, SLOT_BITS)];
    if (WH_LOAD(call->context) == context)
        WH_STORE(call->context, NULL);
    free_context(context);
}

WH_COLD static void watch_contexts(void)
{
    WH_GUARD(&free_context);
    if (!free_context) {
        WH_STORE(free_context, WH_PY_FIELD(void *, wh_py.PyContext_Type, type_dealloc));
        WH_STORE(WH_PY_FIELD(void *, wh_py.PyContext_Type, type_dealloc), forget_context);
    }
}

static void note_call(struct wh_live_thread *self, const PyObject *context)
{
    if (WH_UNLIKELY(!WH_LOAD(free_context)))
        watch_contexts();
    uint32_t stack = wh_recording() ? wh_asyncio_stack(self, WH_FULL_STACK) : 0;
    struct wh_waker caller = wh_running_waker(self, stack, wh_now());
    struct call *call = &calls[wh_slot_of(context, SLOT_BITS)];
    WH_GUARD(call);
    call->caller = caller;
    WH_STORE(call->context, context);
}

struct wh_waker wh_asyncio_caller_from_afar(const struct wh_live_thread *self)
{
    const PyObject *context =
        WH_LOAD(free_context) ? WH_PY_FIELD(PyObject *, wh_py.PyThreadState_Get(), thread_context)
                              : NULL;
    struct call *call = &calls[wh_slot_of(context, SLOT_BITS)];
    if (!context || WH_LOAD(call->context) != context)
        return (struct wh_waker){0};
    WH_GUARD(call);
    /* A loop that calls itself so, as for a signal, is no other actor. */
    return call->context == context && call->caller.actor != self->id ? call->caller
                                                                      : (struct wh_waker){0};
}

static bool is_scheduling(void)
{
    const void *frame = wh_py_top_frame(NULL, wh_py.PyThreadState_Get());
    for (int left = FRAMES_OF_A_HANDLE + 2; frame && left > 0; left--) {
        struct wh_py_position at = wh_py_position(NULL, frame);
        if (wh_py_has_started(NULL, at) &&
            wh_py_text_is(WH_PY_FIELD(PyObject *, at.code, code_name), SCHEDULER))
            return true;
        frame = wh_py_previous_frame(NULL, frame);
    }
    return false;
}

static PyObject *copy_context(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *context = wh_py_proceed(call);
    if (context && WH_LOAD(wh_tasks.used) && is_scheduling())
        note_call(self, context);
    return context;
}

void wh_asyncio_patch_crossings(void)
{
    PyObject *module = wh_py_loaded_module("_contextvars");
    if (wh_py_module_member(module, "copy_context"))
        wh_py_wrap_functions(module, "copy_context", copy_context);
}

/* A compiled loop copies the context unseen, but the handle that it returns has it. */

static int find_context(PyObject *referent, void *found)
{
    bool is_it = wh_py_type(referent) == wh_py.PyContext_Type;
    if (is_it)
        *(PyObject **)found = referent;
    return is_it;
}

static PyObject *schedule(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *handle = wh_py_proceed(call), *context = NULL;
    int (*traverse)(PyObject *, int (*)(PyObject *, void *), void *) =
        handle && !wh_py_arguments(call).has_keywords
            ? WH_PY_FIELD(void *, wh_py_type(handle), type_traverse)
            : NULL;
    /* With no GIL, the loop may be clearing that handle by now. */
    if (traverse && !wh_py_layout.free_threaded && traverse(handle, find_context, &context) &&
        context)
        note_call(self, context);
    return handle;
}

/* Cython's functions begin as built-in ones do, and are in no table of their type. */
static void wrap_compiled(PyObject *type)
{
    WH_OWNED *member = wh_py_named_member(type, SCHEDULER);
    if (!member || strcmp(wh_py_type_name(wh_py_type(member)), "cython_function_or_method") != 0)
        return;
    struct wh_py_method_definition *method = WH_PY_FIELD(void *, member, function_definition), copy;
    char its_name[sizeof SCHEDULER];
    if (wh_peek(method, &copy, sizeof copy) && wh_peek(copy.name, its_name, sizeof its_name) &&
        memcmp(its_name, SCHEDULER, sizeof SCHEDULER) == 0)
        wh_py_wrap_definition(method, wh_py_dispatch, schedule);
}

WH_COLD void wh_asyncio_meet_loop(struct wh_live_thread *self, PyObject *loop)
{
    /* It may have moved, or lie where an earlier one did. */
    WH_EACH_THREAD (thread)
        WH_REPLACE(thread->python.loop, &(const void *){loop}, NULL);
    WH_STORE(self->python.loop, loop);
    wrap_compiled(wh_py_type(loop));
    for (PyObject *type = wh_py_type(loop); type; type = WH_PY_FIELD(PyObject *, type, type_base))
        wh_py_wrap_methods(type, SCHEDULER, schedule);
}

/* Concurrent futures */

static struct wh_instance *instance_of(struct wh_live_thread *self, PyObject *future)
{
    WH_OWNED *condition = wh_py_attribute(future, "_condition");
    WH_OWNED *lock = wh_py_attribute(condition, "_lock");
    struct wh_instance *instance = lock ? wh_instance_find(&self->actor, lock, WH_BY_OBJECT) : NULL;
    return instance && instance->kind == WH_KIND_FUTURE ? instance : NULL;
}

static void promise(struct wh_live_thread *self, PyObject *object, struct wh_instance *future)
{
    struct wh_live_task *task = wh_asyncio_is_task(object) ? wh_task_find(object) : NULL;
    if (!task || task->has_ended || (task->thread && task->thread != self))
        return;
    if (!task->role)
        wh_asyncio_name(self, task, object);
    if (wh_task_actor(task))
        WH_STORE(future->owner, task->actor->actor.id);
}

void wh_asyncio_chain(struct wh_live_thread *self, struct wh_py_frame frame, PyObject *future)
{
    WH_OWNED *source = wh_py_named_local(frame, "source");
    WH_OWNED *destination = wh_py_named_local(frame, "destination");
    PyObject *other = future == source ? destination : source;
    struct wh_instance *instance = wh_asyncio_is_future(other) ? NULL : instance_of(self, other);
    if (instance && future == source) {
        promise(self, future, instance);
    } else if (instance) {
        struct chain *chain = &chains[wh_slot_of(future, SLOT_BITS)];
        WH_GUARD(chain);
        *chain = (struct chain){future, instance, instance->id};
        WH_STORE(has_chains, true);
    }
}

struct wh_instance *wh_asyncio_source_of(const PyObject *future)
{
    struct chain *chain = &chains[wh_slot_of(future, SLOT_BITS)];
    if (!WH_LOAD(has_chains) || WH_LOAD(chain->future) != future)
        return NULL;
    WH_GUARD(chain);
    bool is_alive = chain->future == future && chain->source->id == chain->source_id &&
                    WH_LOAD(chain->source->address);
    return is_alive ? chain->source : NULL;
}

void wh_asyncio_unchain(const PyObject *future)
{
    struct chain *chain = &chains[wh_slot_of(future, SLOT_BITS)];
    if (WH_LOAD(has_chains) && WH_LOAD(chain->future) == future)
        WH_STORE(chain->future, NULL);
}

uint32_t wh_asyncio_promiser(void)
{
    WH_EACH_PY_FRAME (frame, WH_LOAD(wh_tasks.used) ? FRAMES_OF_A_FUTURE : 0) {
        if (!wh_py_function_is(frame, "run_coroutine_threadsafe"))
            continue;
        WH_OWNED *loop = wh_py_named_local(frame, "loop");
        WH_EACH_THREAD (thread)
            if (loop && WH_LOAD(thread->phase) == WH_PHASE_LIVE &&
                WH_LOAD(thread->python.loop) == loop)
                return thread->id;
    }
    return 0;
}

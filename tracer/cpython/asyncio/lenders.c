/*
 * Limiters and pools that are built on futures, known by no name. Tasks wait in one method of an
 * object, and are woken from another. It lends if those who wake had come to take, too.
 *
 * A take that need not wait calls nothing that is seen. So a borrower is known only as it gives
 * back, and is then charged for what it did while the other waited.
 */
#include "tracer/base/clock.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/variables.h"
#include "tracer/state/batch.h"
#include "tracer/state/instance.h"
#include "tracer/state/stack.h"
#include "tracer/state/text.h"
#include "tracer/state/usage.h"

enum {
    MOST_FRAMES = 10
};

WH_COLD static struct wh_live_resource *describe(uint64_t key, PyObject *object, uint32_t stack)
{
    return wh_resource_get(key, &(struct wh_resource_event){
                                    .kind = WH_KIND_TASK_OBJECT,
                                    .type = wh_text(wh_py_type_name(wh_py_type(object))),
                                    .site = stack,
                                    .waits_only = true,
                                    .adopted = true,
                                });
}

/*
 * An object is an instance for each method in which tasks wait. Its end is not seen, but another
 * that comes to lie there, with that method, is of the same resource.
 */
static const void *address_of(const void *object, uint32_t stack)
{
    return (const char *)object + 1 + wh_asyncio_waiting_function(stack) % (2 * sizeof(void *) - 1);
}

struct wh_instance *wh_asyncio_known_object(struct wh_live_thread *self, const void *object,
                                            uint32_t stack)
{
    struct wh_instance *instance =
        wh_instance_find(&self->actor, address_of(object, stack), WH_BY_WAIT);
    return instance && instance->kind == WH_KIND_TASK_OBJECT &&
                   instance->method == wh_asyncio_waiting_function(stack)
               ? instance
               : NULL;
}

struct wh_instance *wh_asyncio_object_instance(struct wh_live_thread *self, PyObject *object,
                                               uint32_t stack)
{
    struct wh_instance *instance = wh_asyncio_known_object(self, object, stack);
    if (instance)
        return instance;
    uint32_t method = wh_asyncio_waiting_function(stack);
    uint64_t key =
        wh_resource_key(WH_KIND_TASK_OBJECT, wh_mix((uintptr_t)wh_py_type(object), method));
    wh_instance_forget(&self->actor, address_of(object, stack));
    instance = wh_instance_add(&self->actor, address_of(object, stack), WH_BY_WAIT,
                               wh_resource_find(key) ?: describe(key, object, stack));
    if (instance) {
        instance->method = method;
        wh_py_name_once(instance, object);
    }
    return instance;
}

static bool has_self(struct wh_py_frame frame, const void *object)
{
    PyObject *first = wh_py_local(frame, 0);
    if (first && wh_py_type(first) != wh_py.PyCell_Type)
        return first == object;
    WH_OWNED *self = wh_py_self(frame);
    return self == object;
}

bool wh_asyncio_is_within(const void *object)
{
    WH_EACH_PY_FRAME (frame, MOST_FRAMES)
        if (has_self(frame, object))
            return true;
    return false;
}

/* The innermost function of that name, or 0. */
static uint32_t function_named(uint32_t stack, const char *name)
{
    int left = MOST_FRAMES;
    for (const struct wh_frame *frame; left-- && (frame = wh_frame(stack)); stack = frame->caller) {
        const struct wh_live_function *function = wh_function(frame->function);
        if (function && function->definition.name && strcmp(function->definition.name, name) == 0)
            return frame->function;
    }
    return 0;
}

/* The innermost frame of that function, or NULL. */
static const struct wh_frame *frame_of(uint32_t stack, uint32_t function)
{
    const struct wh_frame *frame = wh_frame(stack);
    while (frame && frame->function != function)
        frame = wh_frame(frame->caller);
    return frame;
}

static bool has_been_in(const struct wh_live_task *task, uint32_t stack, uint32_t function)
{
    for (size_t i = 0; i < WH_TASK_STRETCHES; i++)
        if (frame_of(task->stretches[i].stack, function))
            return true;
    return frame_of(stack, function);
}

uint32_t wh_asyncio_caller_in_package(const struct wh_frame *frame)
{
    const struct wh_frame *caller = frame ? wh_frame(frame->caller) : NULL;
    const struct wh_live_function *function = caller ? wh_function(caller->function) : NULL;
    return function && strstr(function->definition.file, "-packages/") ? caller->function : 0;
}

/* Whether the function that gives back also names the method in which the others wait to take. */
static bool calls_both(const void *object, uint32_t method)
{
    const struct wh_live_function *function = wh_function(method);
    bool was_within = false;
    WH_EACH_PY_FRAME (frame, MOST_FRAMES) {
        if (function && was_within && !has_self(frame, object))
            return wh_py_mentions(frame, function->definition.name);
        was_within |= has_self(frame, object);
    }
    return false;
}

static bool had_borrowed(const struct wh_live_task *giver, const struct wh_live_task *waiter,
                         const struct wh_instance *instance, uint32_t stack)
{
    uint32_t waits_at = waiter->suspension.stack;
    if (!wh_asyncio_is_within(waiter->python.object))
        return false;
    if (instance->resource->lends || giver->python.lender == instance->id)
        return true;
    /* In the very method that waits, a task only shares a result that it has fetched. */
    if (frame_of(stack, instance->method))
        return false;
    uint32_t entry = function_named(waits_at, "__aenter__");
    if (entry && (function_named(stack, "__aexit__") || has_been_in(giver, stack, entry)))
        return true;
    /* A function of the program's own may call anything. */
    if (has_been_in(giver, stack,
                    wh_asyncio_caller_in_package(frame_of(waits_at, instance->method))))
        return true;
    /* A stage of a pipeline calls both too, but on two channels. */
    return instance->resource->definition.instances == 1 &&
           calls_both(waiter->python.object, instance->method);
}

static void charge(const struct wh_live_task *giver, const struct wh_instance *instance,
                   uint64_t since_ns, uint32_t stack, uint64_t now)
{
    struct wh_tally_key key = {.type = WH_EVENT_blame_sample,
                               .resource = wh_resource_id(instance->resource),
                               .op = WH_OP_WAIT,
                               .thread = giver->actor->actor.id};
    struct wh_task_stretch present = {giver->since_ns, now, .activity = WH_DOING_COMPUTE};
    if (!giver->is_running)
        present = (struct wh_task_stretch){giver->since_ns, now, giver->suspension.stack,
                                           .activity = giver->suspension.activity};
    since_ns = wh_max(since_ns, WH_LOAD(wh_clock.recording_since_ns));
    for (size_t i = 0; i <= WH_TASK_STRETCHES; i++) {
        const struct wh_task_stretch *stretch =
            i < WH_TASK_STRETCHES ? &giver->stretches[i] : &present;
        uint64_t overlap = wh_since(wh_max(stretch->start_ns, since_ns), stretch->end_ns);
        key.stack = stretch->stack ?: stack;
        key.activity = stretch->activity;
        key.other = stretch->resource;
        key.state = stretch->resource                       ? WH_SYNC_WAIT
                    : stretch->activity == WH_DOING_COMPUTE ? WH_GIL_HELD
                                                            : WH_BLOCKED;
        if (overlap)
            wh_tally(&key, 1, overlap);
    }
}

static void note_loan(struct wh_live_task *task, const struct wh_instance *instance, uint64_t now)
{
    if (!task)
        return;
    task->python.lender = instance->id;
    task->python.lender_resource = wh_resource_id(instance->resource);
    task->python.lent_ns = now;
}

struct wh_live_task *wh_asyncio_give(struct wh_live_task *giver, struct wh_live_task *waiter,
                                     struct wh_instance *instance, uint32_t stack, uint64_t now)
{
    struct wh_live_usage *taking = waiter->actor->actor.wait.usage;
    taking->acquisitions++;
    note_loan(waiter, instance, now);
    if (waiter->python.is_errand)
        note_loan(wh_task_of(waiter->joiner), instance, now);
    if (!wh_recording())
        return giver;
    /* A task that has done nothing else was made to do this. */
    struct wh_live_task *borrower = giver;
    if (giver->python.is_errand || (giver->is_running && !giver->stretches[0].end_ns))
        borrower = wh_task_of(giver->creator) ?: giver;
    if (borrower == waiter || borrower->thread != waiter->thread ||
        !had_borrowed(borrower, waiter, instance, stack) || !wh_task_actor(borrower))
        return giver;
    instance->resource->lends = true;
    wh_usage(&borrower->actor->actor, instance->resource, WH_OP_WAIT)->returns++;
    /* Whoever did not wait its turn has had its share since before the others came. */
    uint64_t lent_ns = borrower->python.lender_resource == wh_resource_id(instance->resource)
                           ? borrower->python.lent_ns
                           : 0;
    charge(borrower, instance, wh_max(lent_ns, waiter->since_ns), stack, now);
    return borrower;
}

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

/* Its end is not seen. But another that comes to lie there, and waits alike, is of one resource. */
struct wh_instance *wh_asyncio_object_instance(struct wh_live_thread *self, PyObject *object,
                                               uint32_t stack)
{
    uint64_t key = wh_resource_key(WH_KIND_TASK_OBJECT, wh_mix((uintptr_t)wh_py_type(object),
                                                               wh_asyncio_waiting_function(stack)));
    /* Not its address alone, which may be that of a lock or a queue as well. */
    const char *address = (const char *)object + 1 + key % (2 * sizeof(void *) - 1);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): only ever compared
    const void *subject = (const void *)(uintptr_t)key;
    struct wh_instance *instance = wh_instance_find(&self->actor, address, WH_BY_WAIT);
    if (instance && instance->kind == WH_KIND_TASK_OBJECT && instance->subject == subject)
        return instance;
    wh_instance_forget(&self->actor, address);
    instance = wh_instance_add(&self->actor, address, WH_BY_WAIT,
                               wh_resource_find(key) ?: describe(key, object, stack));
    if (instance) {
        instance->subject = subject;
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

static bool passes_through(uint32_t stack, const char *name)
{
    int left = MOST_FRAMES;
    for (const struct wh_frame *frame; left-- && (frame = wh_frame(stack)); stack = frame->caller) {
        const struct wh_live_function *function = wh_function(frame->function);
        if (function && function->definition.name && strcmp(function->definition.name, name) == 0)
            return true;
    }
    return false;
}

static bool is_in_function(uint32_t function)
{
    WH_EACH_PY_FRAME (frame, MOST_FRAMES)
        if (wh_py_function_of(frame.code) == function)
            return true;
    return false;
}

static bool had_borrowed(const struct wh_live_task *giver, const struct wh_live_task *waiter,
                         const struct wh_instance *instance, uint32_t stack)
{
    if (!wh_asyncio_is_within(waiter->python.object))
        return false;
    if (instance->resource->lends || giver->python.lender == instance->id)
        return true;
    if (passes_through(stack, "__aexit__") &&
        passes_through(waiter->suspension.stack, "__aenter__"))
        return true;
    /* In the method that waits, a like task only shares a result that it has fetched. */
    return giver->role == waiter->role &&
           !is_in_function(wh_asyncio_waiting_function(waiter->suspension.stack));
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

struct wh_live_task *wh_asyncio_give(struct wh_live_task *giver, struct wh_live_task *waiter,
                                     struct wh_instance *instance, uint32_t stack, uint64_t now)
{
    struct wh_live_usage *taking = waiter->actor->actor.wait.usage;
    taking->acquisitions++;
    waiter->python.lender = instance->id;
    waiter->python.lent_ns = now;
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
    uint64_t lent_ns = borrower->python.lender == instance->id ? borrower->python.lent_ns : 0;
    charge(borrower, instance, wh_max(lent_ns, waiter->since_ns), stack, now);
    return borrower;
}

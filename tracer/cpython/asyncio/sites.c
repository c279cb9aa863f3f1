/*
 * What a suspension is for. The library's frames tell that of its own classes, and the answer is
 * kept with the stack. For any other future it is learnt from who finishes it: another task or
 * thread makes it a wait, and the loop makes it I/O.
 */
#include "tracer/base/clock.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/queue.h"

enum {
    MOST_DEPTH = 7
};

/* Kept in the marks of a task's stack. */
union marks {
    uint32_t word;
    struct {
        uint32_t of_locks : 16;
        uint32_t site : 4;
        uint32_t depth : 3;    /* of the frame whose `self` is waited for */
        uint32_t has_self : 1; /* there is such a frame */
        uint32_t : 1;          /* WH_NEAR_CONDITION */
        uint32_t kind : 7;
    };
};

static union marks marks_of(uint32_t stack)
{
    const struct wh_frame *frame = wh_frame(stack);
    return (union marks){frame ? WH_LOAD(frame->marks) : 0};
}

static void set_marks(uint32_t stack, union marks marks)
{
    struct wh_frame *frame = wh_frame(stack);
    if (wh_aged_pick_up(frame) && wh_frame(stack) == frame)
        WH_STORE(frame->marks, marks.word);
}

enum wh_site wh_asyncio_site(uint32_t stack)
{
    return marks_of(stack).site;
}

void wh_asyncio_learn(uint32_t stack, enum wh_site site)
{
    union marks marks = marks_of(stack);
    if (marks.site < WH_SITE_UNTRIED || marks.site == site)
        return;
    marks.site = site;
    set_marks(stack, marks);
}

uint32_t wh_asyncio_waiting_function(uint32_t stack)
{
    const struct wh_frame *frame = wh_frame(stack);
    for (unsigned depth = marks_of(stack).depth; frame && depth; depth--)
        frame = wh_frame(frame->caller);
    return frame ? frame->function : 0;
}

/* The first look at a stack */

static bool is_in_asyncio(struct wh_py_frame frame)
{
    PyObject *globals = wh_py_globals(frame);
    return globals && wh_py_text_is(wh_py.PyDict_GetItemString(globals, "__package__"), "asyncio");
}

static bool has_variable(struct wh_py_frame frame, const PyObject *const *objects, size_t count)
{
    for (size_t index = 1; wh_py_local_name(frame, index); index++) {
        WH_OWNED *value = wh_py_local_value(frame, index);
        for (size_t i = 0; i < count; i++)
            if (value == objects[i] && !wh_py_text_is(wh_py_local_name(frame, index), "self"))
                return true;
    }
    return false;
}

/*
 * An Event or a Condition that a method has in a variable was made for this one wait, perhaps in a
 * wrapper, and that method's object is what the task waits for. So is a Condition's owner.
 */
static unsigned depth_of_owner(const struct wh_live_task *task, bool is_condition)
{
    const PyObject *inner[MOST_DEPTH + 1];
    unsigned depth = 0, owner = 0;
    WH_EACH_PY_FRAME (frame, MOST_DEPTH + 1) {
        WH_OWNED *self = wh_py_self(frame);
        if (!self || frame.address == task->python.base)
            break;
        if (!is_in_asyncio(frame) && has_variable(frame, inner, depth))
            return depth;
        if (is_condition && !owner && !is_in_asyncio(frame))
            owner = depth;
        inner[depth++] = self;
    }
    return owner;
}

static union marks look_at_locks(const struct wh_live_task *task, struct wh_py_frame frame)
{
    if (wh_py_function_is(frame, "acquire"))
        return (union marks){.site = WH_SITE_ACQUIRE, .has_self = true};
    if (wh_py_module_is(wh_py_caller(frame), "asyncio.queues"))
        return (union marks){
            .site = WH_SITE_QUEUE_JOIN, .depth = 1, .has_self = true, .kind = WH_KIND_TASK_QUEUE};
    WH_OWNED *self = wh_py_self(frame);
    bool is_condition = !wh_py_is_of_class(self, frame, "Event");
    unsigned depth = depth_of_owner(task, is_condition);
    return (union marks){.site = WH_SITE_HANDED,
                         .depth = depth,
                         .has_self = true,
                         .kind = depth || is_condition ? WH_KIND_TASK_OBJECT : WH_KIND_TASK_EVENT};
}

WH_COLD static union marks look(const struct wh_live_task *task)
{
    struct wh_py_frame frame = wh_py_innermost();
    WH_OWNED *self = wh_py_self(frame);
    if (wh_py_module_is(frame, "asyncio.locks"))
        return look_at_locks(task, frame);
    /* as_completed() has a queue of its own. */
    if (wh_py_module_is(frame, "asyncio.queues") &&
        !wh_py_module_is(wh_py_caller(frame), "asyncio.tasks"))
        return (union marks){.site = wh_py_function_is(frame, "put") ? WH_SITE_PUT : WH_SITE_GET,
                             .has_self = true,
                             .kind = WH_KIND_TASK_QUEUE};
    if (wh_py_module_is(frame, "asyncio.tasks") || wh_py_module_is(frame, "asyncio.queues"))
        return (union marks){.site =
                                 wh_py_function_is(frame, "sleep") ? WH_SITE_SLEEP : WH_SITE_JOIN};
    /* A group of tasks waits for them as it is left. */
    if (self &&
        (wh_py_module_is(frame, "asyncio.taskgroups") || wh_py_function_is(frame, "__aexit__")))
        return (union marks){.site = WH_SITE_JOIN, .has_self = true};
    return (union marks){.site = is_in_asyncio(frame) ? WH_SITE_IO : WH_SITE_UNTRIED,
                         .has_self = self != NULL,
                         .kind = WH_KIND_TASK_OBJECT};
}

/* Every suspension */

/* Borrowed from a frame. */
static PyObject *object_at(union marks marks)
{
    struct wh_py_frame frame = wh_py_innermost();
    for (unsigned depth = marks.depth; depth; depth--)
        frame = wh_py_caller(frame);
    PyObject *first = marks.has_self ? wh_py_local(frame, 0) : NULL;
    if (!marks.has_self || (first && wh_py_type(first) != wh_py.PyCell_Type))
        return first;
    WH_OWNED *self = wh_py_self(frame);
    return self;
}

static struct wh_awaited awaited_at(enum wh_kind kind, struct wh_instance *instance, uint32_t stack)
{
    return (struct wh_awaited){
        .resource = instance ? instance->resource : wh_resource_waited_at(kind, stack),
        .instance = instance,
        .stack = stack,
        .op = wh_kind_row(kind).take,
        .state = WH_SYNC_WAIT,
    };
}

static struct wh_awaited awaited_by_hand(struct wh_live_thread *self, union marks marks,
                                         PyObject *object, uint32_t stack)
{
    if (!object)
        return awaited_at(WH_KIND_TASK_FUTURE, NULL, stack);
    return awaited_at(marks.kind,
                      marks.kind == WH_KIND_TASK_EVENT
                          ? wh_asyncio_instance(self, object, marks.kind)
                          : wh_asyncio_object_instance(self, object, stack),
                      stack);
}

static struct wh_awaited awaited_in_library(struct wh_live_thread *self, union marks marks,
                                            PyObject *object, uint32_t stack)
{
    if (marks.site == WH_SITE_ACQUIRE) {
        struct wh_instance *instance = wh_asyncio_acquired_instance(self, object);
        struct wh_awaited awaited =
            awaited_at(instance ? instance->kind : WH_KIND_TASK_LOCK, instance, stack);
        awaited.blames = wh_resource_kind(awaited.resource) == WH_KIND_TASK_LOCK;
        awaited.state = awaited.blames ? WH_LOCK_WAIT : WH_SYNC_WAIT;
        return awaited;
    }
    struct wh_awaited awaited =
        awaited_at(marks.kind, wh_asyncio_instance(self, object, marks.kind), stack);
    awaited.op = marks.site == WH_SITE_GET   ? WH_OP_GET
                 : marks.site == WH_SITE_PUT ? WH_OP_PUT
                                             : WH_OP_JOIN;
    awaited.state = awaited.op == WH_OP_JOIN ? WH_SYNC_WAIT : WH_QUEUE_WAIT;
    if (awaited.op == WH_OP_GET && awaited.instance)
        wh_queue_is_empty(awaited.instance, wh_now());
    return awaited;
}

/* Its resource is NULL if it is no wait, or is not known to be one. */
static struct wh_awaited awaited_for(struct wh_live_thread *self, struct wh_live_task *task,
                                     union marks marks, PyObject *future, uint32_t stack)
{
    PyObject *object = (PyObject *)task->python.object;
    struct wh_instance *source = wh_asyncio_source_of(future);
    if (source)
        return awaited_at(source->kind, source, stack);
    bool is_plain =
        WH_PY_FIELD(void *, wh_py_type(future), type_methods) == wh_asyncio.future_methods;
    if (!is_plain && wh_asyncio_is_task(future)) {
        task->joined = wh_task_ref(wh_task_find(future));
        return awaited_at(WH_KIND_TASK, NULL, stack);
    }
    if (marks.site == WH_SITE_JOIN ||
        (!is_plain && strcmp(wh_py_type_name(wh_py_type(future)), "_GatheringFuture") == 0)) {
        task->token = wh_asyncio_token(task, marks.site == WH_SITE_JOIN ? object : NULL);
        return awaited_at(WH_KIND_TASK, NULL, stack);
    }
    if (marks.site == WH_SITE_HANDED)
        return awaited_by_hand(self, marks, object, stack);
    if (object && marks.site >= WH_SITE_ACQUIRE && marks.site <= WH_SITE_QUEUE_JOIN)
        return awaited_in_library(self, marks, object, stack);
    return (struct wh_awaited){0};
}

static enum wh_activity activity_at(enum wh_site site)
{
    return site == WH_SITE_SLEEP || site == WH_SITE_TIMED ? WH_DOING_SLEEP
           : site == WH_SITE_IO || site == WH_SITE_FED    ? WH_DOING_IO
                                                          : WH_DOING_WAIT;
}

WH_HOT void wh_asyncio_await(struct wh_live_thread *self, struct wh_live_task *task,
                             PyObject *future)
{
    uint32_t stack = wh_asyncio_stack(self, WH_FULL_STACK);
    union marks marks = marks_of(stack);
    if (WH_UNLIKELY(!marks.site)) {
        marks = look(task);
        set_marks(stack, marks);
    }
    task->python.object = object_at(marks);
    struct wh_awaited awaited = awaited_for(self, task, marks, future, stack);
    enum wh_activity activity = awaited.resource ? WH_DOING_WAIT : activity_at(marks.site);
    wh_task_suspend(self, task, (struct wh_suspension){future, stack, activity}, wh_now());
    if (awaited.resource)
        wh_task_wait(task, &awaited);
}

/* Its coroutine may have been closed since, so its object is only touched if it is in use here. */
static struct wh_awaited awaited_after_all(struct wh_live_thread *self,
                                           const struct wh_live_task *task)
{
    uint32_t stack = task->suspension.stack;
    union marks marks = marks_of(stack);
    PyObject *object = marks.site >= WH_SITE_UNTRIED ? (PyObject *)task->python.object : NULL;
    if (object && wh_asyncio_is_within(object))
        return awaited_by_hand(self, marks, object, stack);
    struct wh_instance *known = object ? wh_asyncio_known_object(self, object, stack) : NULL;
    return awaited_at(known ? known->kind : WH_KIND_TASK_FUTURE, known, stack);
}

struct wh_instance *wh_asyncio_wait_after_all(struct wh_live_thread *self,
                                              struct wh_live_task *task)
{
    struct wh_live_actor *actor = wh_task_actor(task);
    if (!actor)
        return NULL;
    if (!actor->wait.start_ns) {
        struct wh_awaited awaited = awaited_after_all(self, task);
        wh_task_wait(task, &awaited);
    }
    struct wh_instance *instance = actor->wait.awaited.instance;
    return instance && instance->id == actor->wait.instance_id ? instance : NULL;
}

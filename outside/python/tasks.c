#include "outside/python/tasks.h"

#include "outside/known.h"
#include "outside/python/classes.h"
#include "outside/python/executors.h"
#include "outside/python/interpreter.h"
#include "outside/python/locks.h"
#include "tracer/cpython/task_names.h"

enum {
    WORD = sizeof(void *),
    MOST_TASKS = 20000,
    LARGEST_TASK = 256,
    /* A thread state's list of tasks may move by so much in a patch release. */
    LIST_DRIFT = 64,
};

/* No header has a task's struct, but these have always been neighbours in it. */
struct task_fields {
    const PyObject *future, *coroutine, *name, *context;
};

/* Finding them */

/* From 3.14 each is in a list of its thread's, by links at its end. */
static const PyObject *task_with(const char *links)
{
    for (size_t distance = WORD; distance < LARGEST_TASK; distance += WORD)
        if (wh_far_class((const PyObject *)(links - distance)) == WH_FAR_TASK)
            return (const PyObject *)(links - distance);
    return NULL;
}

static void add_linked(GPtrArray *found, const char *head)
{
    const char *links = WH_FAR(char *, head);
    if (links == head || WH_FAR(char *, links + WORD) != head)
        return;
    const PyObject *task = task_with(links);
    size_t distance = (uintptr_t)links - (uintptr_t)task;
    for (; task && links && links != head && found->len <= MOST_TASKS;
         links = WH_FAR(char *, links))
        g_ptr_array_add(found, (void *)(links - distance));
}

static void list_tasks(GPtrArray *found, const void *runtime, const GArray *states)
{
    const PyObject *weak = wh_far_global(
        runtime, "asyncio.tasks", wh_py_layout.minor >= 12 ? "_scheduled_tasks" : "_all_tasks");
    WH_EACH_FAR (reference, wh_far_elements(wh_far_attribute(weak, "data")))
        if (found->len <= MOST_TASKS)
            g_ptr_array_add(found, (void *)wh_far_referent(reference.value));
    for (guint i = 0; weak && WH_PY_HAS(thread_tasks) && i < states->len; i++) {
        const char *head =
            WH_PY_AT(g_array_index(states, struct wh_far_state, i).address, thread_tasks);
        for (int drift = -LIST_DRIFT; drift <= LIST_DRIFT; drift += WORD)
            add_linked(found, head + drift);
    }
}

static struct task_fields fields_of(const PyObject *task)
{
    struct task_fields fields = {0};
    if (wh_far_class(task) != WH_FAR_TASK)
        return fields;
    /* As the class that is written in Python has them. */
    fields.coroutine = wh_far_attribute(task, "_coro");
    if (fields.coroutine) {
        fields.future = wh_far_attribute(task, "_fut_waiter");
        fields.name = wh_far_attribute(task, "_name");
        return fields;
    }
    const char *context = (const char *)wh_far_field_of_class(task, WH_FAR_CONTEXT);
    if (context)
        wh_far_read(context - offsetof(struct task_fields, context), &fields, sizeof fields);
    return fields;
}

/* A loop knows the id of the thread that runs it. One that is written in C has it as a number. */
static struct wh_far_actor *thread_of(const PyObject *task, const GPtrArray *threads,
                                      GHashTable *loops)
{
    const PyObject *loop = wh_far_attribute(task, "_loop") ?: WH_FAR(PyObject *, wh_far_body(task));
    struct wh_far_actor *found = NULL;
    if (g_hash_table_lookup_extended(loops, loop, NULL, (void **)&found))
        return found;
    uint64_t ident = (uint64_t)wh_far_integer(wh_far_attribute(loop, "_thread_id"));
    WH_EACH_ACTOR_IN (thread, threads) {
        bool is_named = ident == thread->ident;
        for (size_t at = 0; !ident && at < wh_far_size(loop); at += WORD)
            is_named |= WH_FAR(uint64_t, (const char *)loop + at) == thread->ident;
        found = is_named && thread->ident ? thread : found;
    }
    g_hash_table_insert(loops, (void *)loop, found);
    return found;
}

/* What they await */

/* A future drops its callbacks as it finishes. The first has a field of its own, after the loop. */
static bool is_pending(const PyObject *future)
{
    const PyObject *state = wh_far_attribute(future, "_state");
    if (state)
        return wh_far_text_is(state, "PENDING");
    const PyObject *const *fields = (const PyObject *const *)wh_far_body(future);
    return WH_FAR(PyObject *, fields + 1) || wh_far_elements(WH_FAR(PyObject *, fields + 3)).count;
}

static void join(struct wh_far_actor *task, const PyObject *future, const PyObject *parts)
{
    struct wh_far_instance joined = {{WH_KIND_TASK, (uintptr_t)future, .type = "Task"},
                                     .parts = parts};
    wh_far_actor_waits(task, joined, WH_OP_JOIN);
}

static bool wait_for_tasks(struct wh_far_actor *task, const PyObject *future)
{
    const struct wh_far_frame *frame = wh_far_frame(task->frames, 0);
    const PyObject *self = wh_far_self(frame), *children = wh_far_attribute(future, "_children");
    if (wh_far_class(future) == WH_FAR_TASK || children) {
        join(task, future, children);
    } else if (wh_far_class(self) == WH_FAR_TASK_GROUP) {
        join(task, future, wh_far_attribute(self, "_tasks"));
    } else if (wh_far_frame_is(frame, "asyncio.tasks", "_wait")) {
        bool needs_all = wh_far_text_is(wh_far_variable(frame, "return_when"), "ALL_COMPLETED");
        join(task, future, needs_all ? wh_far_variable(frame, "fs") : NULL);
        task->seen.wait.timed = wh_far_class(wh_far_variable(frame, "timeout")) != WH_FAR_NONE;
    } else if (wh_far_frame_is(frame, "asyncio.tasks", "wait_for") &&
               wh_far_variable(frame, "waiter")) {
        join(task, wh_far_variable(frame, "fut"), NULL); /* before 3.12 */
        task->seen.wait.timed = true;
    }
    return task->awaited.seen.address;
}

static bool wait_in_library(struct wh_far_actor *task, const struct wh_far_frame *frame)
{
    const PyObject *self = wh_far_self(frame);
    const char *function = frame->function->name;
    switch (wh_far_class(self)) {
    case WH_FAR_TASK_LOCK:
    case WH_FAR_TASK_SEMAPHORE:
        wh_far_actor_waits(task, wh_far_lock_in(self), WH_OP_ACQUIRE);
        return true;
    case WH_FAR_TASK_EVENT:
        wh_far_actor_waits(task, wh_far_instance_of(WH_KIND_TASK_EVENT, self), WH_OP_WAIT);
        return true;
    case WH_FAR_TASK_CONDITION:
        if (!task->awaited.seen.address)
            wh_far_actor_waits(task, wh_far_instance_of(WH_KIND_TASK_OBJECT, self), WH_OP_WAIT);
        return true;
    case WH_FAR_TASK_QUEUE:
        wh_far_actor_waits(task, wh_far_queue(WH_KIND_TASK_QUEUE, self),
                           strcmp(function, "get") == 0   ? WH_OP_GET
                           : strcmp(function, "put") == 0 ? WH_OP_PUT
                                                          : WH_OP_JOIN);
        return true;
    default:
        return false;
    }
}

static enum wh_activity find_wait(struct wh_far_actor *task, const PyObject *future)
{
    enum wh_far_class class = wh_far_class(future);
    if ((class != WH_FAR_TASK && class != WH_FAR_TASK_FUTURE) || !is_pending(future))
        return WH_DOING_UNKNOWN; /* it is ready to run, or awaits a future of another make */
    const struct wh_far_frame *frame = wh_far_frame(task->frames, 0);
    if (wh_far_frame_is(frame, "asyncio.tasks", "sleep"))
        return WH_DOING_SLEEP;
    if (wait_for_tasks(task, future))
        return WH_DOING_WAIT;
    const PyObject *chained = wh_far_chained_future(future);
    if (chained) {
        wh_far_actor_waits(task, wh_far_instance_of(WH_KIND_FUTURE, chained), WH_OP_WAIT);
        return WH_DOING_WAIT;
    }
    bool is_in_asyncio = frame && g_str_has_prefix(frame->module, "asyncio.");
    /* Queue.join() waits for an Event, so the outermost tells most. */
    for (guint depth = 1;
         frame && g_str_has_prefix(frame->module, "asyncio.") && wait_in_library(task, frame);
         depth++)
        frame = wh_far_frame(task->frames, depth);
    return task->awaited.seen.address ? WH_DOING_WAIT
           : is_in_asyncio            ? WH_DOING_IO
                                      : WH_DOING_UNKNOWN;
}

/* Reading one */

/* The frames of a task that runs are the innermost of its thread's. */
static bool take_frames_from(struct wh_far_actor *task, const struct wh_far_actor *thread,
                             const char *outermost)
{
    for (guint i = 0; thread && i < thread->frames->len; i++) {
        if (wh_far_frame(thread->frames, i)->address == outermost) {
            g_array_append_vals(task->frames, thread->frames->data, i + 1);
            wh_far_give_stacks(task->frames, NULL);
            return true;
        }
    }
    return false;
}

static const char *name_of(struct task_fields fields)
{
    char name[128];
    wh_py_read_text(wh_far_window, fields.name, name, sizeof name);
    const char *given = wh_is_default_task_name(name) ? NULL : wh_known_actor_name(name);
    if (given)
        return given;
    const PyObject *qualname = WH_FAR_FIELD(PyObject *, fields.coroutine, generator_qualname);
    if (wh_far_class(fields.coroutine) != WH_FAR_GENERATOR ||
        !wh_py_read_text(wh_far_window, qualname, name, sizeof name))
        return wh_far_type_name(wh_far_type(fields.coroutine));
    return wh_known_text(wh_without_enclosers(name));
}

/* Whether the main thread runs its loop until this one is done. */
static bool is_main(const PyObject *task, const struct wh_far_actor *thread)
{
    for (guint i = 0; thread && thread->seen.is_main && i < thread->frames->len; i++) {
        const struct wh_far_frame *frame = wh_far_frame(thread->frames, i);
        if (wh_far_frame_is(frame, "asyncio.base_events", "run_until_complete"))
            return wh_far_variable(frame, "future") == task;
        if (wh_far_frame_is(frame, "asyncio.runners", "run"))
            return wh_far_variable(frame, "task") == task;
    }
    return false;
}

static struct wh_far_actor *read_task(const PyObject *object, const GPtrArray *threads,
                                      GHashTable *loops)
{
    struct task_fields fields = fields_of(object);
    const char *outermost = wh_far_generator_frame(fields.coroutine);
    /* A coroutine that is written in C has no frames, and lives as long as it awaits. */
    if (wh_far_class(fields.coroutine) == WH_FAR_GENERATOR ? !outermost : !fields.future)
        return NULL;

    struct wh_far_actor *task = g_new0(struct wh_far_actor, 1);
    const struct wh_far_actor *thread = thread_of(object, threads, loops);
    wh_far_actor_init(task);
    task->object = object;
    task->seen.task = (uintptr_t)object;
    task->seen.name = name_of(fields) ?: "Task";
    task->seen.is_main = is_main(object, thread);
    task->seen.future = (uintptr_t)fields.future;
    task->loop_thread = thread;
    if (take_frames_from(task, thread, outermost)) {
        task->seen.task_activity = WH_DOING_COMPUTE;
    } else {
        wh_far_generator_frames(fields.coroutine, NULL, task->frames);
        task->seen.task_activity = find_wait(task, fields.future);
    }
    task->seen.stack = wh_far_stack(task->frames);

    return task;
}

bool wh_far_find_tasks(const void *runtime, const GArray *states, const GPtrArray *threads,
                       GPtrArray *tasks)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    list_tasks(found, runtime, states);
    for (guint i = 0; i < found->len; i++) {
        struct wh_far_actor *task = g_hash_table_add(met, found->pdata[i])
                                        ? read_task(found->pdata[i], threads, loops)
                                        : NULL;
        if (task)
            g_ptr_array_add(tasks, task);
    }
    return found->len <= MOST_TASKS;
}

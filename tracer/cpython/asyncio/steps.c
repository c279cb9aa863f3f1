/* A task's life: its making, its name, its steps and its end. */
#include "tracer/base/clock.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/task_names.h"
#include "tracer/state/notice.h"
#include "tracer/state/stack.h"

enum {
    SEND_SLOT = 3, /* of PyAsyncMethods, from 3.10 */
    YIELDED = 1,   /* PYGEN_NEXT */
};

static struct {
    int (*init)(PyObject *, PyObject *, PyObject *);
    void (*dealloc)(PyObject *);
    PyObject *(*first_step)(PyObject *, PyObject *, PyObject *);
    PyObject *(*next)(PyObject *);
    int (*send)(PyObject *, PyObject *, PyObject **);
} original;

static bool knows_wakeup;
static bool primitives_are_due;

uint32_t wh_asyncio_stack(struct wh_live_thread *self, unsigned most)
{
    const void *state = wh_py_thread_state(self);
    const struct wh_live_task *task = self->tasks.running;
    if (!task || !task->python.base)
        return wh_py_own_stack(state, most);
    unsigned depth = 0;
    for (const void *frame = wh_py_top_frame(NULL, state);
         frame && frame != task->python.base && depth < most;
         frame = wh_py_previous_frame(NULL, frame))
        depth++;
    uint32_t stack = wh_py_own_stack(state, depth);
    return WH_UNLIKELY(task->python.prefix) ? wh_stack_graft(task->python.prefix, stack) : stack;
}

/* Names */

static const char *name_of_coroutine(PyObject *coroutine, char *text, size_t size)
{
    WH_OWNED *qualname = wh_asyncio_qualname(coroutine);
    if (!wh_py_is(qualname, WH_PY_IS_TEXT) || !wh_py_read_text(NULL, qualname, text, size))
        return wh_py_type_name(wh_py_type(coroutine));
    return wh_without_enclosers(text);
}

/* As "Lock.acquire" does. */
static bool names_library_method(const char *name)
{
    char class[WH_ROLE_NAME_SIZE] = "";
    size_t length = strcspn(name, ".");
    memcpy(class, name, wh_min(length, sizeof class - 1));
    PyObject *library = wh_py_loaded_module("asyncio");
    return name[length] && wh_py_module_member(library, class);
}

static void give_name(struct wh_live_thread *self, struct wh_live_task *task, PyObject *given,
                      PyObject *coroutine)
{
    char own[WH_ROLE_NAME_SIZE], qualname[2 * WH_ROLE_NAME_SIZE];
    const char *fallback = name_of_coroutine(coroutine, qualname, sizeof qualname);
    const char *name = wh_py_is(given, WH_PY_IS_TEXT) &&
                               wh_py_read_text(NULL, given, own, sizeof own) &&
                               !wh_is_default_task_name(own)
                           ? own
                           : fallback;
    const struct wh_live_task *joiner = task->python.is_errand ? wh_task_of(task->joiner) : NULL;
    if (WH_UNLIKELY(joiner) && joiner->role) {
        /* Before 3.12, wait_for() makes a task of what its caller's code only seems to call. */
        if (!joiner->is_running)
            task->python.prefix = joiner->suspension.stack;
        if (name == fallback && (names_library_method(name) ||
                                 wh_asyncio_caller_in_package(wh_frame(task->python.prefix))))
            name = joiner->role->name;
    }
    wh_task_name(self, task, name, fallback, wh_now());
}

void wh_asyncio_name(struct wh_live_thread *self, struct wh_live_task *task, PyObject *object)
{
    WH_OWNED *given = wh_py_quietly(wh_asyncio.get_name(object, NULL, NULL, NULL, NULL));
    WH_OWNED *coroutine = wh_asyncio.coroutine(object, NULL);
    WH_OWNED *loop = wh_asyncio.loop(object, NULL);
    if (WH_UNLIKELY(loop != self->python.loop))
        wh_asyncio_meet_loop(self, loop);
    give_name(self, task, given, coroutine);
}

static PyObject *rename_task(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *result = wh_py_proceed(call);
    struct wh_live_task *task = result ? wh_task_find(call->object) : NULL;
    if (task && !task->has_ended && task->thread == self)
        task->is_unnamed = true;
    return result;
}

/* Steps */

static void stop_waiting(struct wh_live_task *task, PyObject *future, uint64_t now)
{
    enum wh_wait_ending ending = task->python.ending;
    if (!ending && wh_asyncio_is_future(future) && wh_asyncio_says(wh_asyncio.cancelled, future))
        ending = WH_WAS_CANCELLED;
    struct wh_awaited awaited = task->actor->actor.wait.awaited;
    wh_task_stop_waiting(task, ending, now);
    if (!ending && awaited.instance && awaited.instance->kind == WH_KIND_TASK_SEMAPHORE)
        wh_asyncio_was_let_in(task, awaited.instance, awaited.stack, now);
}

static void resume(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now)
{
    task->python.ending = WH_WAS_WOKEN;
    task->python.steps++;
    task->python.base = wh_py_top_frame(NULL, wh_py_thread_state(self));
    wh_task_resume(self, task, now);
}

/* `future` is the one that it awaited, or NULL. Returns NULL if the step is to be passed over. */
static struct wh_live_task *begin_step(PyObject *object, PyObject *future)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self || !wh_asyncio_is_task(object))
        return NULL;
    struct wh_live_task *task = wh_task_find(object);
    /* The making of a subclass's task is not seen. */
    if (WH_UNLIKELY(!task || task->has_ended))
        task = wh_asyncio_says(wh_asyncio.done, object) ? NULL : wh_task_begin(self, object);
    if (!task || task->is_running)
        return NULL;
    if (WH_UNLIKELY(task->python.ending) &&
        wh_asyncio_site(task->suspension.stack) == WH_SITE_HANDED)
        wh_asyncio_wait_after_all(self, task);
    uint64_t now = wh_now();
    if (task->actor && task->actor->actor.wait.start_ns)
        stop_waiting(task, future, now);
    if (task->is_unnamed || WH_UNLIKELY(task->thread != self)) {
        task->is_unnamed = true;
        wh_asyncio_name(self, task, object);
        now = wh_max(now, task->start_ns);
    }
    resume(self, task, now);
    return task;
}

/* As `gather(lock.acquire())` does, or a task that wait_for() has made. */
static bool ran_errand(const struct wh_live_task *task)
{
    const struct wh_live_actor *actor = &task->actor->actor;
    const struct wh_hold *taken =
        actor->holding ? &actor->holds[__builtin_ctz(actor->holding)] : &actor->loans[0];
    const struct wh_frame *frame = taken->instance_id ? wh_frame(taken->stack) : NULL;
    return task->python.is_errand || (frame && frame->caller <= WH_STACK_CUT);
}

static void finish(struct wh_live_thread *self, struct wh_live_task *task, PyObject *object)
{
    uint64_t now = wh_now();
    wh_task_resume(self, task, now);
    struct wh_live_task *heir = wh_task_of(task->joiner);
    for (struct wh_live_task *waiter; (waiter = wh_task_awaiting(object));) {
        wh_task_wake(waiter, wh_task_waker(self, task, 0, now));
        heir = waiter;
    }
    if (task->actor && heir && heir->thread == self && ran_errand(task))
        wh_task_bequeath(task, heir, now);
    wh_task_end(self, task, now);
    if (WH_UNLIKELY(WH_LOAD(wh_has_requests)))
        wh_py_release_stray_scopes();
}

static void find_wakeup(PyObject *object, PyObject *future);

/* No hook sees a bare yield, as in sleep(0), so its stack is read once the step is over. */
WH_OUT_OF_LINE static uint32_t stack_of_yield(const struct wh_live_task *task, PyObject *object)
{
    uint32_t stack = task->python.prefix;
    PyObject *coroutine = wh_asyncio.coroutine(object, NULL);
    for (unsigned depth = 0; coroutine; depth++) {
        PyObject *delegate = depth < WH_FULL_STACK ? wh_asyncio_delegate(coroutine) : NULL;
        if (delegate)
            stack = wh_py_push_generator(stack, coroutine);
        wh_py.Py_DecRef(coroutine);
        coroutine = delegate;
    }
    return stack;
}

static void end_step(struct wh_live_task *task, PyObject *object, bool raised)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!task || !self || task->has_ended)
        return;
    if (wh_asyncio_says(wh_asyncio.done, object)) {
        finish(self, task, object);
        return;
    }
    WH_OWNED *future = wh_asyncio.awaited(object, NULL);
    /* The future that it was seen to await was only that of a coroutine which it drives by hand. */
    if (WH_UNLIKELY(!task->is_running && future != task->suspension.awaited))
        wh_task_resume(self, task, wh_now());
    /* One that still runs only yields, or awaits a future that is not the library's. */

    if (task->is_running) {
        struct wh_suspension suspension = {0};
        if (future != wh_py._Py_NoneStruct)
            suspension = (struct wh_suspension){future, .activity = WH_DOING_WAIT};
        else if (task->actor && !raised && wh_recording())
            suspension.stack = stack_of_yield(task, object);
        wh_task_suspend(self, task, suspension, wh_now());
    }
    if (!raised && !WH_LOAD(knows_wakeup) && wh_asyncio_is_future(future))
        find_wakeup(object, future);
}

/* Each of the callables that make a step has its task as its first member. */
static PyObject *task_in(const PyObject *callable)
{
    return ((PyObject *const *)WH_PY_AT(callable, object_type))[1];
}

static PyObject *first_step(PyObject *callable, PyObject *arguments, PyObject *keywords)
{
    PyObject *object = task_in(callable);
    struct wh_live_task *task = begin_step(object, NULL);
    PyObject *result = original.first_step(callable, arguments, keywords);
    end_step(task, object, !result);
    return result;
}

static PyObject *wake_up(PyObject *object, void *future, void *b, void *c, void *d,
                         const struct wh_py_wrapping *wrapping)
{
    struct wh_live_task *task = begin_step(object, future);
    PyObject *result = wrapping->original(object, future, b, c, d);
    end_step(task, object, !result);
    return result;
}

static PyObject *wake_up_3_9(struct wh_live_thread *self, const struct wh_py_call *call)
{
    (void)self;
    PyObject *object = task_in(call->object), *arguments = call->words[0];
    struct wh_live_task *task =
        begin_step(object, wh_py_tuple_size(arguments) ? wh_py_tuple_items(arguments)[0] : NULL);
    PyObject *result = wh_py_proceed(call);
    end_step(task, object, !result);
    return result;
}

/* From 3.10 its definition is in no table, but every future that a task awaits has it. */
WH_COLD static void find_wakeup(PyObject *object, PyObject *future)
{
    WH_OWNED *list = wh_py_quietly(wh_asyncio.callbacks(future, NULL));
    WH_OWNED *callbacks = list && wh_py_type(list) == wh_py.PyList_Type
                              ? wh_py_quietly(wh_py.PySequence_Tuple(list))
                              : NULL;
    for (size_t i = 0; callbacks && i < wh_py_tuple_size(callbacks); i++) {
        PyObject *pair = wh_py_tuple_items(callbacks)[i];
        PyObject *callback = wh_py_is(pair, WH_PY_IS_TUPLE) && wh_py_tuple_size(pair)
                                 ? wh_py_tuple_items(pair)[0]
                                 : NULL;
        if (!callback || wh_py_type(callback) != wh_py.PyCFunction_Type ||
            wh_py.PyCFunction_GetSelf(callback) != object)
            continue;
        struct wh_py_method_definition *method = WH_PY_FIELD(void *, callback, function_definition);
        if (strcmp(method->name, "task_wakeup") == 0 && method->flags == WH_PY_ONE) {
            wh_py_wrap_definition(method, wake_up, NULL);
            WH_STORE(knows_wakeup, true);
        }
    }
}

/* Awaiting */

static void note_await(PyObject *future)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (self && self->tasks.running)
        wh_asyncio_await(self, self->tasks.running, future);
}

static PyObject *next(PyObject *iterator)
{
    PyObject *future = original.next(iterator);
    if (future)
        note_await(future);
    return future;
}

static int send(PyObject *iterator, PyObject *value, PyObject **future)
{
    int outcome = original.send(iterator, value, future);
    if (outcome == YIELDED)
        note_await(*future);
    return outcome;
}

/* Making and ending */

/* Before 3.14 a task that starts eagerly gets its name only afterwards. */
static PyObject *name_in_hand(PyObject *keywords)
{
    PyObject *name = wh_py.PyDict_GetItemString(keywords, "name");
    if (wh_py_is(name, WH_PY_IS_TEXT))
        return wh_py_new_reference(name);
    WH_EACH_PY_FRAME (frame, 3) {
        name = wh_py_function_is(frame, "create_task") ? wh_py_named_local(frame, "name") : NULL;
        if (wh_py_is(name, WH_PY_IS_TEXT))
            return name;
        wh_py.Py_DecRef(name);
    }
    return NULL;
}

static bool starts_eagerly(PyObject *arguments, PyObject *keywords)
{
    return wh_py_layout.minor >= 12 && keywords && wh_py_tuple_size(arguments) &&
           wh_py.PyDict_GetItemString(keywords, "eager_start") == wh_py._Py_TrueStruct;
}

static int init(PyObject *object, PyObject *arguments, PyObject *keywords)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self)
        return original.init(object, arguments, keywords);
    if (WH_UNLIKELY(WH_LOAD(primitives_are_due)) &&
        wh_py.PyInterpreterState_Get() == wh_py.PyInterpreterState_Main() &&
        WH_SWAP(primitives_are_due, false))
        wh_asyncio_watch_primitives();
    struct wh_live_task *task = wh_task_begin(self, object);
    if (!task && WH_LOAD(wh_tracing))
        wh_notice(WH_LIMIT_TASKS);
    if (!task || !starts_eagerly(arguments, keywords))
        return original.init(object, arguments, keywords);
    WH_OWNED *name = name_in_hand(keywords);
    give_name(self, task, name, wh_py_tuple_items(arguments)[0]);
    resume(self, task, task->start_ns);
    int failed = original.init(object, arguments, keywords);
    end_step(task, object, failed);
    return failed;
}

static void dealloc(PyObject *object)
{
    struct wh_live_task *task = wh_task_find(object);
    if (task && !task->has_ended && !task->is_running)
        wh_task_end(NULL, task, wh_now());
    original.dealloc(object);
}

/* A timeout is a cancellation too, and only its caller tells the two apart. */
static bool is_timing_out(void)
{
    WH_EACH_PY_FRAME (frame, 4) {
        char name[64];
        if (wh_py_read_text(NULL, WH_PY_FIELD(PyObject *, frame.code, code_name), name,
                            sizeof name) &&
            ((strstr(name, "timeout") && !wh_self->tasks.running) ||
             strcmp(name, "_cancel_and_wait") == 0))
            return true;
    }
    return false;
}

static PyObject *cancel(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *result = wh_py_proceed(call);
    struct wh_live_task *task = result == wh_py._Py_TrueStruct ? wh_task_find(call->object) : NULL;
    if (task && task->thread == self && !task->is_running && !task->python.ending)
        task->python.ending = is_timing_out() ? WH_TIMED_OUT : WH_WAS_CANCELLED;
    return result;
}

#define REPLACE(slot, function)                       \
    do {                                              \
        if ((slot) && (slot) != (void *)(function)) { \
            original.function = (slot);               \
            (slot) = (function);                      \
        }                                             \
    } while (0)

void wh_py_patch_asyncio_module(PyObject *module)
{
    PyObject *future = wh_py_module_member(module, "Future");
    PyObject *task = wh_py_module_member(module, "Task");
    if (!wh_asyncio_find(future, task))
        return;
    PyObject *step = wh_asyncio_hidden_type(future, "TaskStepMethWrapper");
    PyObject *iterator = wh_asyncio_hidden_type(future, "FutureIter");
    PyObject *wakeup = wh_asyncio_hidden_type(future, "TaskWakeupMethWrapper");
    if (!step || !iterator)
        return;
    if (wakeup) {
        wh_py_wrap_slot(wakeup, wh_py_layout.at.type_call, wake_up_3_9);
        WH_STORE(knows_wakeup, true);
    }
    REPLACE(WH_PY_FIELD(void *, task, type_dealloc), dealloc);
    REPLACE(WH_PY_FIELD(void *, task, type_init), init);
    REPLACE(WH_PY_FIELD(void *, step, type_call), first_step);
    REPLACE(WH_PY_FIELD(void *, iterator, type_next), next);
    void **awaitable = WH_PY_FIELD(void **, iterator, type_async);
    if (awaitable && wh_py_layout.minor >= 10)
        REPLACE(awaitable[SEND_SLOT], send);
    wh_py_wrap_methods(task, "set_name", rename_task);
    wh_py_wrap_methods(task, "cancel", cancel);
    wh_asyncio_patch_futures(future, task);
    wh_asyncio_patch_crossings();
    WH_STORE(primitives_are_due, true);
}

#include "outside/python/waits.h"

#include "outside/python/classes.h"
#include "outside/python/executors.h"
#include "outside/python/locks.h"

#include <semaphore.h>

enum {
    MOST_SLOTS = 512,
    C_STACK_WORDS = 256,
    LIBRARY_DEPTH = 8,
    THREAD_HANDLE_SIZE = 64,
};

/* Python/parking_lot.c's wait_entry, which is on the sleeper's stack. */
struct parking_entry {
    const char *address;
    sem_t semaphore;
    const char *next, *previous;
};

/* The methods that sleep on a lock which they make for the purpose. */
static const struct sleeping_method {
    enum wh_far_class class;
    const char *name;
    enum wh_kind kind;
    enum wh_op op;
} sleeping_methods[] = {
    {WH_FAR_CONDITION, "wait", WH_KIND_CONDITION, WH_OP_WAIT},
    {WH_FAR_EVENT, "wait", WH_KIND_EVENT, WH_OP_WAIT},
    {WH_FAR_SEMAPHORE, "acquire", WH_KIND_SEMAPHORE, WH_OP_ACQUIRE},
    {WH_FAR_BARRIER, "wait", WH_KIND_BARRIER, WH_OP_WAIT},
    {WH_FAR_QUEUE, "get", WH_KIND_QUEUE, WH_OP_GET},
    {WH_FAR_QUEUE, "put", WH_KIND_QUEUE, WH_OP_PUT},
    {WH_FAR_QUEUE, "join", WH_KIND_QUEUE, WH_OP_JOIN},
    {WH_FAR_FUTURE, "result", WH_KIND_FUTURE, WH_OP_WAIT},
    {WH_FAR_FUTURE, "exception", WH_KIND_FUTURE, WH_OP_WAIT},
};

const char *wh_far_parked_at(const char *semaphore, const char *stack_pointer)
{
    if (wh_py_layout.minor < 13 || (uintptr_t)semaphore - (uintptr_t)stack_pointer > 4096)
        return NULL;
    const char *entry = semaphore - offsetof(struct parking_entry, semaphore);
    const char *links = entry + offsetof(struct parking_entry, next);
    bool is_linked = WH_FAR(char *, WH_FAR(char *, links) + sizeof links) == links;
    return is_linked ? WH_FAR(char *, entry) : NULL;
}

static const PyObject *try_object(const PyObject *object, const char *address)
{
    object = wh_far_bound_self(object) ?: object;
    return wh_far_sleeps_in(object, address) ? object : NULL;
}

/* It is among the values of the frame that calls it, or else C has called it and saved it. */
static const PyObject *find_primitive(const struct wh_far_frame *frame, const char *address,
                                      const char *stack_pointer)
{
    size_t locals = frame ? wh_far_local_count(frame->code) : 0;
    size_t values =
        frame ? wh_min(WH_FAR_FIELD(unsigned, frame->code, code_stack_size), MOST_SLOTS) : 0;
    const PyObject *found = NULL;
    for (size_t i = 0; i < values && !found; i++)
        found = try_object(wh_far_slot(frame, locals + i), address);
    for (size_t i = 0; i < C_STACK_WORDS && !found; i++)
        found = try_object(WH_FAR(PyObject *, stack_pointer + i * sizeof(void *)), address);
    return found;
}

/* NULL once the library's frames at the top of the stack are over. */
static const struct wh_far_frame *library_frame(const struct wh_far_actor *thread, guint depth)
{
    const struct wh_far_frame *frame = wh_far_frame(thread->frames, depth);
    bool is_within = depth < LIBRARY_DEPTH && wh_far_is_library(frame);
    /* Beyond a Thread's, a Timer's or a pool task's run() is only what started the thread. */
    return is_within && strcmp(frame->function->name, "run") != 0 ? frame : NULL;
}

static struct wh_far_instance instance_of(enum wh_kind kind, const PyObject *object)
{
    return kind == WH_KIND_QUEUE       ? wh_far_queue(kind, object)
           : kind == WH_KIND_SEMAPHORE ? wh_far_lock_in(object)
                                       : wh_far_instance_of(kind, object);
}

/* In wait() or as_completed(), which sleep on an Event. */
static void wait_for_futures(struct wh_far_actor *thread, const struct wh_far_frame *frame)
{
    struct wh_far_instance futures = thread->awaited;
    futures.seen.kind = WH_KIND_FUTURE;
    futures.seen.type = "Future";
    const PyObject *pending = wh_far_variable(frame, "pending");
    if (wh_far_text_is(wh_far_variable(frame, "return_when"), "ALL_COMPLETED"))
        futures.parts = wh_far_variable(frame, "not_done");
    else if (wh_far_class(pending) == WH_FAR_SET)
        futures.parts = pending;
    wh_far_actor_waits(thread, futures, WH_OP_WAIT);
}

/* The outermost of the library's methods tells what the program waits for. */
static void wait_by_condition(struct wh_far_actor *thread)
{
    const struct wh_far_frame *frame;
    for (guint depth = 0; (frame = library_frame(thread, depth)); depth++) {
        const PyObject *self = wh_far_self(frame);
        const char *function = frame->function->name;
        for (size_t i = 0; i < WH_LENGTH(sleeping_methods); i++) {
            const struct sleeping_method *method = &sleeping_methods[i];
            if (method->class == wh_far_class(self) && strcmp(method->name, function) == 0)
                wh_far_actor_waits(thread, instance_of(method->kind, self), method->op);
        }
        if (wh_far_frame_is(frame, "threading", "start"))
            thread->seen.wait.op = WH_OP_START;
        if (!self && thread->awaited.seen.kind == WH_KIND_EVENT &&
            wh_far_frame_is(frame, "concurrent.futures._base", NULL))
            wait_for_futures(thread, frame);
    }
}

static bool wait_for_thread(struct wh_far_actor *thread, const char *address)
{
    const struct wh_far_frame *frame = wh_far_frame(thread->frames, 0);
    if (!wh_far_frame_is(frame, "threading", "_wait_for_tstate_lock") &&
        !wh_far_frame_is(frame, "threading", "join") &&
        !wh_far_frame_is(frame, "threading", "_shutdown"))
        return false;
    struct wh_far_instance joined = {
        {WH_KIND_THREAD, (uintptr_t)address, .type = "Thread"},
        .owner = (uint64_t)wh_far_integer(wh_far_attribute(wh_far_self(frame), "_ident")),
    };
    wh_far_actor_waits(thread, joined, WH_OP_JOIN);
    return true;
}

bool wh_far_ends_at(const PyObject *thread, const char *address)
{
    WH_EACH_FAR (attribute, wh_far_attributes(thread)) {
        uintptr_t handle = WH_FAR(uintptr_t, wh_far_body(attribute.value));
        if (wh_far_class(attribute.value) == WH_FAR_THREAD_HANDLE
                ? (uintptr_t)address - handle < THREAD_HANDLE_SIZE
                : wh_far_text_is(attribute.key, "_tstate_lock") && handle == (uintptr_t)address)
            return true;
    }
    return false;
}

static void wait_for_semlock(struct wh_far_actor *thread, struct wh_far_instance lock)
{
    enum wh_op op = WH_OP_ACQUIRE;
    const struct wh_far_frame *frame;
    for (guint depth = 0; (frame = library_frame(thread, depth)); depth++) {
        const char *function = frame->function->name;
        lock.wrapper = wh_far_self(frame) ?: lock.wrapper;
        if (wh_far_frame_is(frame, "multiprocessing.queues", NULL)) {
            wh_far_in_process_queue(&lock, lock.wrapper);
            op = strcmp(function, "get") == 0    ? WH_OP_GET
                 : strcmp(function, "join") == 0 ? WH_OP_JOIN
                                                 : WH_OP_PUT;
            break;
        }
        if (strcmp(function, "wait") == 0 || strcmp(function, "notify") == 0)
            op = WH_OP_WAIT;
    }
    wh_far_actor_waits(thread, lock, op);
}

static void wait_for_lock(struct wh_far_actor *thread, struct wh_far_instance lock)
{
    const struct wh_far_frame *frame = wh_far_frame(thread->frames, 0);
    const PyObject *self = wh_far_is_library(frame) ? wh_far_self(frame) : NULL;
    enum wh_far_class class = wh_far_class(self);
    if (class == WH_FAR_CONDITION && wh_far_lock_in(self).object != lock.object) {
        wait_by_condition(thread);
        return;
    }
    if (class == WH_FAR_IMPORT_LOCK && wh_far_attribute(self, "wakeup") == lock.object) {
        lock = wh_far_instance_of(WH_KIND_IMPORT_LOCK, self);
        lock.seen.name = wh_far_text(wh_far_attribute(self, "name"));
        lock.owner = (uint64_t)wh_far_integer(wh_far_attribute(self, "owner"));
    }
    /* A queue's own lock goes by the queue's name. */
    for (guint depth = 0; (frame = library_frame(thread, depth)); depth++) {
        self = wh_far_self(frame);
        for (size_t i = 0; i < WH_LENGTH(sleeping_methods); i++)
            if (sleeping_methods[i].class == wh_far_class(self))
                lock.wrapper = self;
    }
    wh_far_actor_waits(thread, lock, WH_OP_ACQUIRE);
}

bool wh_find_python_wait(struct wh_far_actor *thread, const char *semaphore,
                         const char *stack_pointer)
{
    const char *parked = wh_far_parked_at(semaphore, stack_pointer);
    const char *address = parked ?: semaphore;
    const struct wh_far_frame *frame = wh_far_frame(thread->frames, 0);
    const PyObject *object = find_primitive(frame, address, stack_pointer);
    struct wh_far_instance instance = wh_far_primitive(object, address);
    /* Before 3.13 a thread has a lock until it ends, which its joiner calls `lock`. */
    bool may_join = object ? wh_far_variable(frame, "lock") == object : parked != NULL;
    if (may_join && wait_for_thread(thread, address))
        return true;

    if (!object) {
        bool is_mutex = WH_FAR(uint8_t, parked) & 1; /* else it is an event */
        if (is_mutex)
            wh_far_actor_waits(thread, wh_far_mutex(parked), WH_OP_ACQUIRE);
        return is_mutex;
    }
    if (instance.semaphore) {
        wait_for_semlock(thread, instance);
    } else if (instance.seen.kind == WH_KIND_SIMPLE_QUEUE) {
        struct wh_far_instance executor = wh_far_executor_of(frame);
        wh_far_actor_waits(thread, executor.seen.address ? executor : instance, WH_OP_GET);
    } else {
        wait_for_lock(thread, instance);
    }
    return true;
}

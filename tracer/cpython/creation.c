#include "tracer/cpython/creation.h"

#include "tracer/base/memo.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lock.h"
#include "tracer/state/text.h"

enum {
    FRAMES_HASH_BITS = 8
};

/* The library's classes that are built round a lock or a simple queue of their own. */
static const struct {
    const char *class;
    enum wh_kind kind;
    const char *capacity;
} owners[] = {
    {"Queue", WH_KIND_QUEUE, "maxsize"},
    {"Event", WH_KIND_EVENT, NULL},
    {"Semaphore", WH_KIND_SEMAPHORE, NULL},
    {"Barrier", WH_KIND_BARRIER, NULL},
    {"Future", WH_KIND_FUTURE, NULL},
    {"ThreadPoolExecutor", WH_KIND_EXECUTOR, "_max_workers"},
};

static bool is_instance(PyObject *object, struct wh_py_frame frame, const char *class_name)
{
    PyObject *class = wh_py.PyDict_GetItemString(wh_py_globals(frame), class_name);
    return wh_py_is(class, WH_PY_IS_TYPE) && wh_py.PyType_IsSubtype(wh_py_type(object), class);
}

static uint32_t as_capacity(long count)
{
    return count > 0 ? (uint32_t)wh_min(count, UINT32_MAX) : 0;
}

static void describe_owner(struct wh_resource_event *definition)
{
    WH_EACH_PY_FRAME (frame, WH_LIBRARY_DEPTH) {
        /* multiprocessing's Queue has a lock only for its feeder, which tells nothing of depth. */
        if (!wh_py_library_of(frame) || wh_py_module_is(frame, "multiprocessing.queues"))
            return;
        WH_OWNED *self = wh_py_function_is(frame, "__init__") ? wh_py_self(frame) : NULL;
        for (size_t i = 0; self && i < WH_LENGTH(owners); i++) {
            bool fits =
                (owners[i].kind == WH_KIND_EXECUTOR) == (definition->kind == WH_KIND_SIMPLE_QUEUE);
            if (!fits || !is_instance(self, frame, owners[i].class))
                continue;
            definition->kind = owners[i].kind;
            definition->type = wh_text(wh_py_type_name(wh_py_type(self)));
            if (owners[i].capacity)
                definition->capacity =
                    as_capacity(wh_py_integer_attribute(self, owners[i].capacity));
            if (definition->kind == WH_KIND_SEMAPHORE) {
                definition->capacity = as_capacity(wh_py_integer(wh_py_local(frame, 1)));
                /* An executor counts its idle workers with one, twice a task, and lends nothing. */
                definition->waits_only =
                    wh_py_module_is(wh_py_caller(frame), "concurrent.futures.thread");
            }
            /* concurrent.futures.wait() and as_completed() sleep on an Event. */
            if (definition->kind == WH_KIND_EVENT &&
                wh_py_module_is(wh_py_caller(frame), "concurrent.futures._base"))
                definition->kind = WH_KIND_FUTURE;
            return;
        }
    }
}

WH_OUT_OF_LINE static struct wh_live_resource *
describe(uint64_t site, struct wh_resource_event definition, PyObject *object)
{
    enum wh_kind made_as = definition.kind;
    const char *type = wh_py_type_name(wh_py_type(object));
    definition.type = wh_text(strcmp(type, "lock") == 0 ? "Lock" : type);
    if (made_as == WH_KIND_LOCK || made_as == WH_KIND_RLOCK || made_as == WH_KIND_SIMPLE_QUEUE)
        describe_owner(&definition);
    if (made_as == WH_KIND_PROCESS_QUEUE) {
        definition.type = wh_text("multiprocessing queue");
        definition.waits_only = true; /* other processes move its items too */
    }
    if (!definition.site)
        return wh_resource_others(definition.kind);

    uint64_t key = wh_resource_key(made_as, site);
    struct wh_live_resource *first = wh_resource_get(key, &definition);
    if (!first->definition.site || (first->definition.capacity == definition.capacity &&
                                    first->definition.type == definition.type))
        return first;
    return wh_resource_get(wh_mix(wh_mix(key, definition.capacity), (uintptr_t)definition.type),
                           &definition);
}

/* One site can make queues, semaphores and executors of different sizes. */
static bool may_differ(const struct wh_live_resource *resource)
{
    enum wh_kind kind = wh_resource_kind(resource);
    return kind == WH_KIND_QUEUE || kind == WH_KIND_SEMAPHORE || kind == WH_KIND_EXECUTOR;
}

/* The instance of the executor whose submit() is running. */
static uint32_t submitting_executor(struct wh_live_thread *self)
{
    WH_EACH_PY_FRAME (frame, WH_LIBRARY_DEPTH) {
        if (!wh_py_function_is(frame, "submit"))
            continue;
        WH_OWNED *queue = wh_py_own_attribute(frame, "_work_queue");
        const struct wh_lock *lock = queue ? wh_lock_find(self, queue, WH_FAMILY_PYTHON) : NULL;
        return lock ? lock->instance : 0;
    }
    return 0;
}

static struct wh_live_resource *resource_made_here(const void *state, uint64_t frames_hash,
                                                   PyObject *object, enum wh_kind kind,
                                                   bool adopted)
{
    static struct wh_memo by_frames_hash[1 << FRAMES_HASH_BITS];
    uint64_t hash = wh_mix(wh_mix(1, 2 * kind + adopted), frames_hash);
    struct wh_memo *memo = &by_frames_hash[hash >> (64 - FRAMES_HASH_BITS)];
    uint64_t id;
    struct wh_live_resource *resource =
        wh_memo_get(memo, hash, &id) ? wh_resource((uint32_t)id) : NULL;
    if (wh_aged_pick_up(resource))
        return resource;

    uint64_t site;
    uint32_t stack = wh_py_own_site(state, &site);
    site += adopted;
    resource = stack ? wh_resource_find(wh_resource_key(kind, site)) : NULL;
    if (resource && !may_differ(resource)) {
        wh_memo_set(memo, hash, wh_resource_id(resource));
        return resource;
    }
    struct wh_resource_event definition = {.kind = kind, .site = stack, .adopted = adopted};
    resource = describe(site, definition, object);
    wh_py_note_birth(resource);
    return resource;
}

WH_OUT_OF_LINE struct wh_lock *wh_py_register(struct wh_live_thread *self, PyObject *object,
                                              enum wh_kind kind, bool adopted)
{
    const void *state = wh_py_thread_state(self);
    uint64_t frames_hash = wh_py_hash_frames(state, WH_SHORT_STACK);
    uint32_t marks = wh_py_marks(wh_py_hashed_stack(state, WH_SHORT_STACK, frames_hash));
    if (marks & WH_THROWAWAY) {
        self->fresh_lock = adopted ? NULL : object;
        return NULL;
    }

    struct wh_live_resource *resource =
        resource_made_here(state, frames_hash, object, kind, adopted);
    if (!adopted)
        wh_lock_forget(self, object);
    struct wh_lock *lock = wh_lock_add(self, object, WH_FAMILY_PYTHON, resource);
    if (lock && (marks & WH_UNDER_SUBMIT) && wh_resource_kind(resource) == WH_KIND_FUTURE)
        lock->executor = submitting_executor(self);
    return lock;
}

static PyObject *create(struct wh_live_thread *self, const struct wh_py_call *call,
                        enum wh_kind kind)
{
    PyObject *object = wh_py_proceed(call);
    if (object)
        wh_py_register(self, object, kind, false);
    return object;
}

PyObject *wh_py_new_lock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return create(self, call, WH_KIND_LOCK);
}

PyObject *wh_py_new_rlock(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return create(self, call, WH_KIND_RLOCK);
}

PyObject *wh_py_new_simple_queue(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return create(self, call, WH_KIND_SIMPLE_QUEUE);
}

static PyObject *free_object(struct wh_live_thread *self, const struct wh_py_call *call)
{
    wh_lock_forget(self, call->object);
    return wh_py_proceed(call);
}

void wh_py_watch_life(PyObject *type, wh_py_handler *new_object)
{
    if (new_object) {
        wh_py_wrap_slot(type, wh_py_layout.at.type_new, new_object);
        wh_py_wrap_slot(type, wh_py_layout.at.type_vectorcall, new_object);
    }
    wh_py_wrap_slot(type, wh_py_layout.at.type_dealloc, free_object);
}

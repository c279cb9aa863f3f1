#include "tracer/cpython/creation.h"

#include "tracer/base/memo.h"
#include "tracer/cpython/adapter.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/instance.h"
#include "tracer/state/text.h"

enum {
    FRAMES_HASH_BITS = 8
};

static void describe_owner(struct wh_resource_event *definition)
{
    WH_EACH_PY_FRAME (frame, WH_LIBRARY_DEPTH) {
        /* multiprocessing's Queue has a lock only for its feeder, which tells nothing of depth. */
        if (!wh_py_library_of(frame) || wh_py_module_is(frame, "multiprocessing.queues"))
            return;
        WH_OWNED *self = wh_py_function_is(frame, "__init__") ? wh_py_self(frame) : NULL;
        for (enum wh_kind kind = 0; self && kind < WH_COUNT_OF(kind); kind++) {
            const struct wh_py_adapter *adapter = wh_py_adapter_of(kind);
            if (!adapter->class_name ||
                adapter->is_built_on_a_queue != wh_kind_has(definition->kind, WH_HAS_DEPTH) ||
                !wh_py_is_of_class(self, frame, adapter->class_name))
                continue;
            definition->kind = kind;
            definition->type = wh_text(wh_py_type_name(wh_py_type(self)));
            if (adapter->describe)
                adapter->describe(definition, frame, self);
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
    if (!wh_kind_has(made_as, WH_CROSSES_PROCESSES) && !wh_kind_has(made_as, WH_HAS_CAPACITY))
        describe_owner(&definition);
    if (wh_kind_has(made_as, WH_IS_COMPOUND)) {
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
    /* One site can make queues, semaphores and executors of different sizes. */
    if (resource && !wh_kind_has(wh_resource_kind(resource), WH_HAS_CAPACITY)) {
        wh_memo_set(memo, hash, wh_resource_id(resource));
        return resource;
    }
    struct wh_resource_event definition = {.kind = kind, .site = stack, .adopted = adopted};
    resource = describe(site, definition, object);
    wh_py_note_birth(resource);
    return resource;
}

WH_OUT_OF_LINE struct wh_instance *wh_py_register(struct wh_live_thread *self, PyObject *object,
                                                  enum wh_kind kind, bool adopted)
{
    const void *state = wh_py_thread_state(self);
    uint64_t frames_hash = wh_py_hash_frames(state, WH_SHORT_STACK);
    uint32_t marks = wh_py_marks(wh_py_hashed_stack(state, WH_SHORT_STACK, frames_hash));
    if (marks & WH_THROWAWAY) {
        self->python.fresh_lock = adopted ? NULL : object;
        return NULL;
    }

    struct wh_live_resource *resource =
        resource_made_here(state, frames_hash, object, kind, adopted);
    if (!adopted)
        wh_instance_forget(&self->actor, object);
    struct wh_instance *instance = wh_instance_add(&self->actor, object, WH_BY_OBJECT, resource);
    if (instance && wh_py_adapter_of(instance->kind)->made)
        wh_py_adapter_of(instance->kind)->made(self, instance, marks);
    return instance;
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

PyObject *wh_py_forget_object(struct wh_live_thread *self, const struct wh_py_call *call)
{
    wh_instance_forget(&self->actor, call->object);
    return wh_py_proceed(call);
}

void wh_py_watch_life(PyObject *type, wh_py_handler *new_object)
{
    if (new_object) {
        wh_py_wrap_slot(type, wh_py_layout.at.type_new, new_object);
        wh_py_wrap_slot(type, wh_py_layout.at.type_vectorcall, new_object);
    }
    wh_py_wrap_slot(type, wh_py_layout.at.type_dealloc, wh_py_forget_object);
}

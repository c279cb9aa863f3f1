/*
 * What is known of one class that the standard library builds round a lock or a simple queue.
 * Each is a file in adapters/, and a line in adapter.c. Any of the functions may be NULL.
 */
#pragma once

#include "tracer/cpython/frames.h"
#include "tracer/cpython/wrap.h"

struct wh_py_adapter {
    const char *class_name;
    bool is_built_on_a_queue;
    /* In the object's __init__, which is the frame `init`. */
    void (*describe)(struct wh_resource_event *definition, struct wh_py_frame init,
                     PyObject *object);
    void (*made)(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks);
    /* The wait comes as a sync wait by WH_OP_WAIT. */
    void (*describe_wait)(struct wh_awaited *awaited, uint32_t marks);
    /* After its inner lock is acquired, as that is tried by its holder, and before its release. */
    void (*entered)(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks);
    void (*probed)(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks);
    void (*leaving)(struct wh_live_thread *self, struct wh_instance *instance);
    /* For one that `is_quiet`: true if a call that meets others at its lock is dealt with. */
    bool (*only_tries)(struct wh_live_thread *self, struct wh_instance *instance,
                       const struct wh_py_call *call);
};

/* Never NULL: other kinds have an empty one. */
const struct wh_py_adapter *wh_py_adapter_of(enum wh_kind kind);

static inline uint32_t wh_py_as_capacity(long count)
{
    return count > 0 ? (uint32_t)wh_min(count, UINT32_MAX) : 0;
}

/* Finds what the program calls an object, by looking for it among the variables in sight. */
#pragma once

#include "tracer/cpython/api.h"
#include "tracer/state/thread.h"

/* As a resource's first object is made: notes where among many globals its name would go. */
void wh_py_note_birth(struct wh_live_resource *resource);

/*
 * With its `object`, call this before a lock is first counted: a name of its own moves it to
 * another resource. Without, only the queue, event or the like round it is looked for.
 */
void wh_py_name(struct wh_instance *instance, PyObject *object);

static inline void wh_py_name_once(struct wh_instance *instance, PyObject *object)
{
    if (WH_UNLIKELY(!instance->is_named)) {
        instance->is_named = true;
        wh_py_name(instance, object);
    }
}

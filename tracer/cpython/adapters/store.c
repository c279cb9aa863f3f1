#include "tracer/cpython/adapters/store.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/globals.h"
#include "tracer/cpython/items.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/variables.h"
#include "tracer/state/queue.h"
#include "tracer/state/requests/stamps.h"
#include "tracer/state/usage.h"

#include <string.h>

enum {
    MOST_LOCALS = 16,
    MOST_STAMPS = 64,
};

/* No subclass, whose len() could be the program's code. */
static bool is_container(const PyObject *value)
{
    const PyObject *type = value ? wh_py_type(value) : NULL;
    return type && (type == wh_py.PyList_Type ||
                    strcmp(WH_PY_FIELD(const char *, type, type_name), "collections.deque") == 0);
}

static bool adopt(PyObject *name, PyObject *value, void *lock)
{
    struct wh_store *store = is_container(value) ? wh_queue_store(lock, true) : NULL;
    if (!store)
        return false;
    wh_py.Py_IncRef(name); /* for good: it is interned, and so is kept only once */
    *store = (struct wh_store){.name = name, .address = value};
    wh_queue_set_depth(lock, (uint64_t)wh_py.PyObject_Size(value), wh_now());
    return true;
}

bool wh_py_find_store(struct wh_instance *lock, struct wh_py_frame frame)
{
    return wh_py_visit_variables(frame, adopt, lock);
}

bool wh_py_has_store(struct wh_instance *lock)
{
    return wh_queue_store(lock, false);
}

/* By its name, since a consumer may swap it for a new one. A local may also have another name. */
static PyObject *store_in_sight(const struct wh_store *store, struct wh_py_frame frame)
{
    PyObject *name = store->name;
    for (size_t i = 0; i < MOST_LOCALS && wh_py_local_name(frame, i); i++) {
        PyObject *value = wh_py_local_value(frame, i);
        if (value && value == store->address)
            return value;
        wh_py.Py_DecRef(value);
    }
    WH_OWNED *self = wh_py_self(frame);
    PyObject *globals = wh_py_globals(frame);
    return wh_py_stored(self, name) ?: globals ? wh_py_global(globals, name) : NULL;
}

/* The items of a deque are taken to leave in the order that they came. */
static void stamp(struct wh_live_thread *self, struct wh_instance *lock, struct wh_store *store,
                  long depth, long change)
{
    for (long i = 0; i < change && i < MOST_STAMPS; i++)
        wh_stamp_put(self, lock, store->puts + (uintptr_t)i + 1, wh_now());
    if (change < 0)
        wh_stamp_got(self, lock, store->puts - (uintptr_t)depth, wh_now());
    else
        store->puts += (uintptr_t)change;
}

long wh_py_count_store(struct wh_live_thread *self, struct wh_instance *lock,
                       struct wh_py_frame frame)
{
    struct wh_store *store = wh_queue_store(lock, false);
    WH_OWNED *items = store ? store_in_sight(store, frame) : NULL;
    if (!is_container(items))
        return 0;
    store->address = items;
    long depth = wh_py.PyObject_Size(items), change = depth - (long)wh_queue_depth(lock);
    if (change > 0)
        wh_py_count_puts(self, lock, (uint64_t)change, true, 0);
    else if (change < 0)
        wh_usage(self->acting, lock->resource, WH_OP_GET)->acquisitions += (uint64_t)-change;
    if (change)
        wh_queue_set_depth(lock, (uint64_t)depth, wh_now());
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)) && wh_py_type(items) != wh_py.PyList_Type)
        stamp(self, lock, store, depth, change);
    return change;
}

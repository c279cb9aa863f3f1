#include "tracer/cpython/globals.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/object.h"

enum {
    FEW_GLOBALS = 512,
    NEARBY = 64,
};

/* Passes over many globals share an allowance: one entry for each microsecond, saved up for 2 s. */
static const uint64_t MOST_SAVED_NS = 2 * WH_SECOND;
static uint64_t paid_ns;
/* Where such a pass last found one. The next is often beside it. */
static ssize_t last_found;

PyObject *wh_py_global(PyObject *globals, PyObject *name)
{
    WH_PY_LOCKED(globals);
    return wh_py_new_reference(wh_py.PyDict_GetItem(globals, name));
}

/* A dict's positions follow the order in which its keys were added. */
static PyObject *scan(PyObject *globals, PyObject *const objects[2], ssize_t *at, ssize_t count)
{
    WH_PY_LOCKED(globals);
    PyObject *name, *value;
    while (count-- > 0 && wh_py.PyDict_Next(globals, at, &name, &value))
        if (value == objects[0] || value == objects[1])
            return wh_py_new_reference(name);
    return NULL;
}

static bool afford_pass(ssize_t size)
{
    uint64_t now = wh_coarse_now() + MOST_SAVED_NS;
    uint64_t paid = wh_max(WH_LOAD(paid_ns), now - MOST_SAVED_NS);
    if (paid < now)
        WH_STORE(paid_ns, paid + size * WH_MICROSECOND);
    return paid < now;
}

PyObject *wh_py_global_name(PyObject *globals, PyObject *const objects[2], size_t earlier)
{
    ssize_t size = wh_py.PyDict_Size(globals);
    if (size <= FEW_GLOBALS)
        return scan(globals, objects, &(ssize_t){0}, size);
    PyObject *name = scan(globals, objects, &(ssize_t){(ssize_t)earlier}, NEARBY);
    if (name)
        return name;

    ssize_t at = (ssize_t)wh_since(NEARBY / 2, WH_LOAD(last_found));
    name = scan(globals, objects, &at, NEARBY);
    if (!name && afford_pass(size)) {
        at = 0;
        name = scan(globals, objects, &at, size);
    }
    if (name)
        WH_STORE(last_found, at);
    return name;
}

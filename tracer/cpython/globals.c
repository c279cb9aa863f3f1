#include "tracer/cpython/globals.h"

#include "tracer/base/clock.h"

enum {
    FEW_GLOBALS = 512,
    NEARBY = 64,
};

/* Passes over many globals share an allowance: one entry for each microsecond, saved up for 2 s. */
static const uint64_t MOST_SAVED_NS = 2 * WH_SECOND;
static uint64_t paid_ns;
/* Where such a pass last found one. The next is often beside it. */
static ssize_t last_found;

struct section {
    void *room[2];
};

/* With no GIL, another thread may be changing the dict. */
static void begin(struct section *section, PyObject *dict)
{
    if (wh_py.begin_critical_section)
        wh_py.begin_critical_section(section, dict);
}

static PyObject *end(struct section *section, PyObject *borrowed)
{
    wh_py.Py_IncRef(borrowed);
    if (wh_py.end_critical_section)
        wh_py.end_critical_section(section);
    return borrowed;
}

PyObject *wh_py_global(PyObject *globals, PyObject *name)
{
    struct section section;
    begin(&section, globals);
    return end(&section, wh_py.PyDict_GetItem(globals, name));
}

/* A dict's positions follow the order in which its keys were added. */
static PyObject *scan(PyObject *globals, PyObject *const objects[2], ssize_t *at, ssize_t count)
{
    struct section section;
    begin(&section, globals);
    PyObject *name, *value;
    while (count-- > 0 && wh_py.PyDict_Next(globals, at, &name, &value))
        if (value == objects[0] || value == objects[1])
            return end(&section, name);
    return end(&section, NULL);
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

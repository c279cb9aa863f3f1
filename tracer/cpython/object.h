/* Looking at objects from a safe point, without running the program's code or leaving an error. */
#pragma once

#include "tracer/cpython/api.h"

enum {
    WH_PY_IS_CLASS = 1 << 9, /* made at run time */
    WH_PY_IS_BASE = 1 << 10,
    WH_PY_IS_LONG = 1 << 24,
    WH_PY_IS_TUPLE = 1 << 26,
    WH_PY_IS_BYTES = 1 << 27,
    WH_PY_IS_TEXT = 1 << 28,
    WH_PY_IS_DICT = 1 << 29,
};
#define WH_PY_IS_TYPE (1UL << 31)

static inline void wh_py_release(PyObject *const *object)
{
    wh_py.Py_DecRef(*object);
}

/* A reference that is released at the end of the scope. It may be NULL. */
#define WH_OWNED __attribute__((cleanup(wh_py_release))) PyObject

static inline void wh_py_unlock(void *(*section)[2])
{
    if (wh_py.end_critical_section)
        wh_py.end_critical_section(section);
}

/* With no GIL, keeps other threads from changing the object until the end of the scope. */
#define WH_PY_LOCKED(object)                                 \
    __attribute__((cleanup(wh_py_unlock))) void *section[2]; \
    if (wh_py.begin_critical_section)                        \
    wh_py.begin_critical_section(section, object)

static inline PyObject *wh_py_new_reference(PyObject *object)
{
    wh_py.Py_IncRef(object);
    return object;
}

static inline PyObject *wh_py_type(const PyObject *object)
{
    return WH_PY_FIELD(PyObject *, object, object_type);
}

static inline bool wh_py_is(const PyObject *object, unsigned long type_flag)
{
    return object && (WH_PY_FIELD(unsigned long, wh_py_type(object), type_flags) & type_flag);
}

static inline size_t wh_py_tuple_size(const PyObject *tuple)
{
    return WH_PY_FIELD(size_t, tuple, object_size);
}

static inline PyObject **wh_py_tuple_items(const PyObject *tuple)
{
    return (PyObject **)WH_PY_AT(tuple, tuple_items);
}

/* Leaves no sign of an error that the tracer's own call met. */
void wh_py_clear_error(void);

/* Clears the error of a call that failed. */
static inline PyObject *wh_py_quietly(PyObject *result)
{
    if (!result)
        wh_py_clear_error();
    return result;
}

/* Without its module. */
const char *wh_py_type_name(const PyObject *type);
bool wh_py_text_is(PyObject *text, const char *ascii);

/* A new reference to what a class or its bases have under a name, or NULL. */
PyObject *wh_py_class_member(PyObject *class, PyObject *name);
PyObject *wh_py_named_member(PyObject *class, const char *name);
/* A new reference to a plain attribute or slot; NULL if there is none, or only a property. */
PyObject *wh_py_stored(PyObject *object, PyObject *name);
PyObject *wh_py_attribute(PyObject *object, const char *name);
/* 0 for anything but an integer. */
long wh_py_integer(PyObject *object);
long wh_py_integer_attribute(PyObject *object, const char *name);
/* Borrowed from sys.modules. NULL if it is not there, and once Python is exiting. */
PyObject *wh_py_loaded_module(const char *name);
/* Borrowed from a module's namespace, or NULL. */
PyObject *wh_py_module_member(PyObject *module, const char *name);

/* Looks things up in a module's globals, at a cost that does not grow with their number. */
#pragma once

#include "tracer/cpython/api.h"

/* A new reference to the value, or NULL. */
PyObject *wh_py_global(PyObject *globals, PyObject *name);
/*
 * A new reference to the name of a global that is one of the two objects, or NULL. Among many,
 * it may be found only if about `earlier` others came before it.
 */
PyObject *wh_py_global_name(PyObject *globals, PyObject *const objects[2], size_t earlier);

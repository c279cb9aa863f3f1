/* The copy of the Python package that lies beside the tracer, for a program that has none. */
#pragma once

#include "tracer/cpython/object.h"

/* A new reference, or NULL. */
PyObject *wh_py_package_folder(void);

/* While it is being imported. If it fails, that may be with an exception from a signal's handler.
 */
bool wh_py_lend_package(void);

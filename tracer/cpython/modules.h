/* A function for each module whose built-ins the tracer wraps, run whenever that module is made. */
#pragma once

#include "tracer/cpython/wrap.h"

void wh_py_patch_thread_module(PyObject *module);
void wh_py_patch_joins(PyObject *module);
void wh_py_patch_queue_module(PyObject *module);
void wh_py_patch_multiprocessing_module(PyObject *module);
void wh_py_patch_excepthook(PyObject *module);
void wh_py_patch_processes(PyObject *module);
void wh_py_patch_io_module(PyObject *module);
void wh_py_patch_asyncio_module(PyObject *module);
void wh_py_patch_greenlet_module(PyObject *module);
/* For any extension module. */
void wh_py_patch_green_primitives(PyObject *module);

/* Adds the tracer's entry to this interpreter's gc.callbacks. */
/* Returns false if this interpreter is watched already. */
bool wh_py_watch_collections(void);

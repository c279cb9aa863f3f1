/* Waits for a module that another thread is importing. */
#pragma once

#include "tracer/cpython/wrap.h"

/* For any acquisition from inside importlib. */
PyObject *wh_py_acquire_for_import(struct wh_live_thread *self, const struct wh_py_call *call);

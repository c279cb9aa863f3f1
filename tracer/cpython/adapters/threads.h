/* Python's names for threads, and joins. */
#pragma once

#include "tracer/cpython/wrap.h"

/* Call from a frame of the threading module, as a thread registers or unregisters itself. */
void wh_py_read_own_name(struct wh_live_thread *self);

/* Before 3.13, join() acquires a lock that the thread's end releases. */
PyObject *wh_py_join_by_sentinel(struct wh_live_thread *self, const struct wh_py_call *call);

/* Registers Python's locks and simple queues as they are made and freed. */
#pragma once

#include "tracer/cpython/wrap.h"

/*
 * Registers an object, made as a `kind`, by the present stack. The lock inside a Queue, Event or
 * the like takes that kind instead. Returns NULL for a throw-away lock, and past the limit.
 */
struct wh_instance *wh_py_register(struct wh_live_thread *self, PyObject *object, enum wh_kind kind,
                                   bool adopted);

wh_py_handler wh_py_new_lock, wh_py_new_rlock, wh_py_new_simple_queue;
/* For a slot by which an object ends. */
wh_py_handler wh_py_forget_object;

void wh_py_watch_life(PyObject *type, wh_py_handler *new_object);

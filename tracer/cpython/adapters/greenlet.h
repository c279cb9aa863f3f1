/*
 * Greenlets as tasks. That holds on a thread that has a hub: a greenlet to which a library switches
 * from the main one, and which schedules the rest. The hub itself counts as the thread.
 */
#pragma once

#include "tracer/cpython/wrap.h"
#include "tracer/state/task.h"

/* A call on one of a greenlet library's primitives. It lies on its greenlet's C stack. */
struct wh_green_call {
    const void *sleeps_at; /* where its waker leaves a note */
    PyObject *joins;       /* a greenlet, or a list of them */
    size_t joined;         /* how many of that list are known to be dead */
    bool timed;
};

bool wh_py_is_greenlet(const PyObject *object);
bool wh_py_greenlet_is_unstarted(PyObject *greenlet);
/* Whether this package has a class of greenlet in C. The name ends at a dot. */
bool wh_py_package_has_greenlets(const char *name);

/* The task of a greenlet that has not died, which is begun if need be. NULL past the limit. */
struct wh_live_task *wh_py_greenlet_task(struct wh_live_thread *self, PyObject *greenlet);
/* That of the one which is running. NULL in the hub. */
struct wh_live_task *wh_py_running_greenlet(struct wh_live_thread *self);

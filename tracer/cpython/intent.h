/*
 * A wrapper cannot know whether its call will block. It announces what the wait would be for, and
 * the libc hooks start that wait if the call does.
 */
#pragma once

#include "tracer/cpython/wrap.h"

/* Notes the thread's state, which a safe point knows for sure, and returns it. */
static inline const void *wh_py_thread_state(struct wh_thread *self)
{
    const void *state = wh_py.PyThreadState_Get();
    WH_STORE(self->python_state, state);
    return state;
}

struct wh_py_outcome {
    PyObject *result;
    bool waited;
    uint64_t now; /* when the wait ended */
};

/* Makes the call. It gave up if it raised or returned False. */
struct wh_py_outcome wh_py_proceed_awaiting(struct wh_thread *self, const struct wh_py_call *call,
                                            const struct wh_awaited *awaited);

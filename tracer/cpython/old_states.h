/* What the tracer writes into a thread state before 3.12, where the API has no way to. */
#pragma once

#include "tracer/cpython/api.h"

/* What a profile function is told. */
enum wh_py_event {
    WH_PY_CALL = 0,
    WH_PY_RETURN = 3,
    WH_PY_C_CALL = 4,
    WH_PY_C_EXCEPTION = 5,
    WH_PY_C_RETURN = 6,
};

typedef int wh_py_profile_function(PyObject *, PyObject *, enum wh_py_event, PyObject *);

/* The start of PyThreadState in these versions, which no longer change. */
struct wh_py_thread_state_3_9 {
    void *previous, *next, *interpreter, *frame;
    int recursion_depth;
    char overflowed, recursion_critical;
    int stack_checks, tracing, use_tracing;
    wh_py_profile_function *profile;
};

struct wh_py_thread_state_3_10 {
    void *previous, *next, *interpreter, *frame;
    int recursion_depth, recursion_headroom, stack_checks, tracing;
    int *use_tracing;
    wh_py_profile_function *profile;
};

struct wh_py_thread_state_3_11 {
    void *previous, *next, *interpreter;
    int initialized, is_static, recursion_remaining, recursion_limit, recursion_headroom;
    int tracing, tracing_what;
    uint8_t *use_tracing;
    wh_py_profile_function *profile;
};

static inline wh_py_profile_function **wh_py_profile_slot(const void *state)
{
    return wh_py_layout.minor == 9    ? &((struct wh_py_thread_state_3_9 *)state)->profile
           : wh_py_layout.minor == 10 ? &((struct wh_py_thread_state_3_10 *)state)->profile
                                      : &((struct wh_py_thread_state_3_11 *)state)->profile;
}

/* Within a trace function, the interpreter sets the flag itself on the way out. */
static inline void wh_py_set_use_tracing(const void *state, bool on)
{
    struct wh_py_thread_state_3_9 *in_3_9 = (void *)state;
    struct wh_py_thread_state_3_10 *in_3_10 = (void *)state;
    struct wh_py_thread_state_3_11 *in_3_11 = (void *)state;
    if (wh_py_layout.minor == 9 && !in_3_9->tracing)
        in_3_9->use_tracing = on;
    else if (wh_py_layout.minor == 10 && !in_3_10->tracing)
        *in_3_10->use_tracing = on;
    else if (wh_py_layout.minor == 11 && !in_3_11->tracing)
        *in_3_11->use_tracing = on ? UINT8_MAX : 0;
}

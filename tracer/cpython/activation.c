#include "tracer/cpython/activation.h"

#include "tracer/cpython/frames.h"
#include "tracer/cpython/stacks.h"

enum {
    MOST_VARIABLES = 64
};

static uint64_t hash_variables(struct wh_py_window *window, uint64_t hash, const void *frame)
{
    const PyObject *code = wh_py_position(window, frame).code;
    const PyObject *names = WH_PY_READ(window, PyObject *, WH_PY_AT(code, code_local_names));
    size_t count = WH_PY_READ(window, size_t, WH_PY_AT(names, object_size));
    const uint64_t *variables = (const uint64_t *)WH_PY_AT(frame, frame_locals);
    for (size_t i = 0; i < wh_min(count, MOST_VARIABLES); i++)
        hash = wh_mix(hash, WH_PY_READ(window, uint64_t, variables + i));
    return hash;
}

uint64_t wh_py_activation(const struct wh_live_thread *thread, unsigned first, unsigned last)
{
    struct wh_py_window window;
    window.start = NULL;
    const void *frames[WH_FULL_STACK];
    unsigned depth = 0, left = WH_FULL_STACK;
    const void *frame = wh_py_top_frame(&window, WH_LOAD(thread->python.state));
    for (; frame && left; frame = wh_py_previous_frame(&window, frame), left--)
        if (wh_py_position(&window, frame).code)
            frames[depth++] = frame;
    if (frame || depth <= last + 1)
        return 0;
    uint64_t hash = wh_mix(1, (uintptr_t)frames[depth - last - 2]);
    for (unsigned i = first; i <= last; i++)
        hash = hash_variables(&window, hash, frames[depth - 1 - i]);
    return hash;
}

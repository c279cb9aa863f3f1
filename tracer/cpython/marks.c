#include "tracer/cpython/marks.h"

#include "tracer/cpython/libraries.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/variables.h"

static const struct {
    const char *module;
    const char *function; /* NULL for any */
    uint32_t mark;
} rules[] = {
    {"threading", "wait", WH_IN_CONDITION_WAIT},
    {"threading", "_acquire_restore", WH_IN_CONDITION_REACQUIRE},
    {"threading", "_is_owned", WH_IN_OWNERSHIP_PROBE},
    {"threading", "__enter__", WH_IN_WITH},
    {"multiprocessing.synchronize", "__enter__", WH_IN_WITH},
    {"threading", "_set_tstate_lock", WH_IN_THREAD_SENTINEL},
    {"threading", "_wait_for_tstate_lock", WH_IN_THREAD_SENTINEL},
    {"threading", "_reset_internal_locks", WH_IN_THREAD_SENTINEL},
    {"threading", "_shutdown", WH_IN_THREAD_SENTINEL},
    {"threading", "_bootstrap_inner", WH_IN_THREAD_REGISTRY},
    {"threading", "_delete", WH_IN_THREAD_REGISTRY},
    {"threading", "_after_fork", WH_IN_THREAD_REGISTRY},
    {"threading", "__init__", WH_IN_THREAD_REGISTRY},
    {"importlib._bootstrap", NULL, WH_IN_IMPORT},
    {"_frozen_importlib", NULL, WH_IN_IMPORT},
    {"threading", "notify", WH_UNDER_NOTIFY},
    {"threading", "start", WH_UNDER_START},
    {"queue", "get", WH_UNDER_GET},
    {"queue", "put", WH_UNDER_PUT},
    {"concurrent.futures._base", "set_running_or_notify_cancel", WH_UNDER_FUTURE_RUN},
    {"concurrent.futures.thread", "submit", WH_UNDER_SUBMIT},
    {"multiprocessing.queues", NULL, WH_UNDER_PROCESS_QUEUE},
    {"multiprocessing.queues", "get", WH_UNDER_GET},
    {"multiprocessing.queues", "put", WH_UNDER_PUT},
    {"multiprocessing.synchronize", "wait", WH_UNDER_PROCESS_WAIT},
    {"multiprocessing.synchronize", "notify", WH_UNDER_PROCESS_WAIT},
};

const char *wh_py_library_of(struct wh_py_frame frame)
{
    PyObject *globals = wh_py_globals(frame);
    PyObject *module = globals ? wh_py.PyDict_GetItemString(globals, "__name__") : NULL;
    for (size_t i = 0; module && i < WH_LENGTH(wh_py_libraries); i++)
        if (wh_py_text_is(module, wh_py_libraries[i]))
            return wh_py_libraries[i];
    return NULL;
}

static bool enters_with(struct wh_py_frame frame)
{
    if (!frame.address)
        return false;
    int32_t offset = wh_py_position(NULL, frame.address).offset - wh_py_layout.with_distance;
    if (offset < 0)
        return false;
    const char *instruction =
        WH_PY_HAS(code_bytes)
            ? WH_PY_AT(WH_PY_FIELD(PyObject *, frame.code, code_bytes), bytes_data) + offset
            : WH_PY_FIELD(char *, frame.address, frame_instruction) - wh_py_layout.with_distance;
    /* What lies before a call may be an inline cache, so the argument must match too. */
    return (uint8_t)instruction[0] == wh_py_layout.with_opcode &&
           !(wh_py_layout.with_distance && instruction[1]);
}

PyObject *wh_py_lock_of_condition(PyObject *condition)
{
    PyObject *lock = wh_py_attribute(condition, "_lock");
    PyObject *block = WH_LOAD(wh_py.has_greenlets) ? wh_py_attribute(lock, "_block") : NULL;
    wh_py.Py_DecRef(block ? lock : NULL);
    return block ?: lock;
}

static bool is_condition_of(PyObject *name, PyObject *value, void *lock)
{
    (void)name;
    if (strcmp(wh_py_type_name(wh_py_type(value)), "Condition") != 0)
        return false;
    WH_OWNED *inner = wh_py_lock_of_condition(value);
    return inner && (!lock || inner == lock);
}

bool wh_py_has_condition_at_hand(const void *lock)
{
    struct wh_py_frame frame = wh_py_innermost();
    if (!frame.address || !wh_py_library_of(frame))
        return frame.address && wh_py_visit_variables(frame, is_condition_of, (void *)lock);
    WH_OWNED *self = wh_py_function_is(frame, "__enter__") ? wh_py_self(frame) : NULL;
    return self && is_condition_of(NULL, self, (void *)lock);
}

WH_COLD uint32_t wh_py_find_marks(uint32_t stack)
{
    uint32_t marks = WH_MARKS_KNOWN | (enters_with(wh_py_innermost()) ? WH_IN_WITH : 0);
    marks |= wh_py_has_condition_at_hand(NULL) ? WH_NEAR_CONDITION : 0;
    uint32_t allowed = ~0U;
    WH_EACH_PY_FRAME (frame, WH_LIBRARY_DEPTH) {
        const char *module = wh_py_library_of(frame);
        if (!module)
            break;
        for (size_t i = 0; i < WH_LENGTH(rules); i++)
            if (strcmp(module, rules[i].module) == 0 &&
                (!rules[i].function || wh_py_function_is(frame, rules[i].function)))
                marks |= rules[i].mark & allowed;
        allowed = ~(WH_UNDER_NOTIFY - 1U);
    }
    struct wh_frame *top = wh_frame(stack);
    if (wh_aged_pick_up(top) && wh_frame(stack) == top) /* not used again meanwhile */
        WH_STORE(top->marks, marks);
    return marks;
}

/* Walks the interpreter's frames by plain struct reads. */
#pragma once

#include "tracer/cpython/reader.h"

struct wh_py_position {
    const PyObject *code; /* NULL in a frame that runs no Python code */
    int32_t offset;       /* of the instruction, in bytes */
};

#define WH_PY_INLINE __attribute__((always_inline)) static inline

/* From 3.14 the low bits of a frame's references are tags. */
WH_PY_INLINE PyObject *wh_py_untag(const char *reference)
{
    return (PyObject *)(reference - ((uintptr_t)reference & 3));
}

/* The object in a frame's slot, or NULL. */
WH_PY_INLINE PyObject *wh_py_referred(const char *reference)
{
    bool is_bare_integer = ((uintptr_t)reference & 3) == 3;
    return is_bare_integer ? NULL : wh_py_untag(reference);
}

WH_PY_INLINE const void *wh_py_top_frame(struct wh_py_window *window, const void *thread_state)
{
    if (WH_PY_HAS(thread_cframe))
        thread_state = WH_PY_READ(window, void *, WH_PY_AT(thread_state, thread_cframe));
    return thread_state ? WH_PY_READ(window, void *, WH_PY_AT(thread_state, thread_frame)) : NULL;
}

WH_PY_INLINE const void *wh_py_previous_frame(struct wh_py_window *window, const void *frame)
{
    return WH_PY_READ(window, void *, WH_PY_AT(frame, frame_previous));
}

WH_PY_INLINE struct wh_py_position wh_py_position(struct wh_py_window *window, const void *frame)
{
    const PyObject *code = wh_py_untag(WH_PY_READ(window, char *, WH_PY_AT(frame, frame_code)));
    if (!WH_PY_HAS(frame_owner)) {
        int32_t index = WH_PY_READ(window, int32_t, WH_PY_AT(frame, frame_instruction));
        return (struct wh_py_position){
            code, wh_py_layout.minor == 9 ? index : (int32_t)(2 * (uint32_t)index)};
    }
    if (WH_PY_READ(window, char, WH_PY_AT(frame, frame_owner)) >= wh_py_layout.first_shim_owner)
        return (struct wh_py_position){0};

    const char *instruction = WH_PY_READ(window, char *, WH_PY_AT(frame, frame_instruction));
    const char *first = WH_PY_AT(code, code_instructions);
    if (WH_PY_HAS(frame_copy_index)) {
        /* Free-threaded builds give each thread its own copy of the bytecode. */
        int32_t copy = WH_PY_READ(window, int32_t, WH_PY_AT(frame, frame_copy_index));
        if (copy > 0) {
            char **copies = WH_PY_READ(window, char **, WH_PY_AT(code, code_copies));
            first = WH_PY_READ(window, char *, copies + 1 + copy);
        }
    }
    return (struct wh_py_position){code, (int32_t)(instruction - first)};
}

/* False for a frame that is still being set up, and for the interpreter's own trampolines. */
static inline bool wh_py_has_started(struct wh_py_window *window, struct wh_py_position at)
{
    return at.code &&
           WH_PY_READ(window, void *, WH_PY_AT(at.code, object_type)) == wh_py.PyCode_Type &&
           (!WH_PY_HAS(code_first_traceable) ||
            at.offset >= 2L * WH_PY_READ(window, int, WH_PY_AT(at.code, code_first_traceable)));
}

/* The rest is for a thread's own frames, at a safe point. */

struct wh_py_frame {
    const void *address; /* NULL past the outermost */
    const PyObject *code;
};

struct wh_py_frame wh_py_innermost(void);
struct wh_py_frame wh_py_caller(struct wh_py_frame frame);

#define WH_EACH_PY_FRAME(frame, most)                                                         \
    for (int frames_left = (most); frames_left > 0; frames_left = 0)                          \
        for (struct wh_py_frame(frame) = wh_py_innermost(); (frame).address && frames_left--; \
             (frame) = wh_py_caller(frame))

PyObject *wh_py_globals(struct wh_py_frame frame);
bool wh_py_function_is(struct wh_py_frame frame, const char *name);
bool wh_py_module_is(struct wh_py_frame frame, const char *name);
/* The name of the frame's variable at an index, or NULL past the last. */
PyObject *wh_py_local_name(struct wh_py_frame frame, size_t index);
/* Its value, borrowed, which may be a cell; NULL if unbound. */
PyObject *wh_py_local(struct wh_py_frame frame, size_t index);

/* The same, where the frame is known to have that variable. */
static inline PyObject *wh_py_known_local(struct wh_py_frame frame, size_t index)
{
    return wh_py_referred(((char **)WH_PY_AT(frame.address, frame_locals))[index]);
}

/* A new reference to the value, out of its cell. */
PyObject *wh_py_local_value(struct wh_py_frame frame, size_t index);
/* A new reference to a plain attribute that the frame's method uses on its `self`, or NULL. */
PyObject *wh_py_own_attribute(struct wh_py_frame frame, const char *name);
/* A new reference to `self`; NULL in a frame that has none. */
PyObject *wh_py_self(struct wh_py_frame frame);

/* A new reference to the variable of that name, or NULL. */
PyObject *wh_py_named_local(struct wh_py_frame frame, const char *name);

/* Whether it is an instance of the class that the frame's module has under that name. */
bool wh_py_is_of_class(PyObject *object, struct wh_py_frame frame, const char *class_name);

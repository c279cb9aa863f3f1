/* Another process's frames: of a thread, or of a generator and what it awaits. */
#pragma once

#include "outside/look.h"
#include "outside/memory.h"

struct wh_far_frame {
    const char *address;
    const PyObject *code;
    int32_t offset;
    bool names_locking; /* its code has `acquire` or `release` among its names */
    const char *module; /* never NULL */
    const struct wh_seen_function *function;
    const struct wh_seen_stack *stack;
};

/* Arrays of frames begin with the innermost. */
GArray *wh_far_frames_new(void);
/* NULL past the outermost. */
const struct wh_far_frame *wh_far_frame(const GArray *frames, guint index);
const struct wh_seen_stack *wh_far_stack(const GArray *frames);

bool wh_far_runs_python(const void *thread_state);

/* These replace what is in `frames`, and return false if there are too many. */
bool wh_far_thread_frames(const void *thread_state, GArray *frames);
/* Of a suspended task, with all that it awaits; with a `caller`, of that generator alone. */
bool wh_far_generator_frames(const PyObject *generator, const struct wh_seen_stack *caller,
                             GArray *frames);

/* Makes their stacks anew, as if the outermost were called from `stack`. */
void wh_far_give_stacks(GArray *frames, const struct wh_seen_stack *stack);

/* NULL once it has finished. */
const char *wh_far_generator_frame(const PyObject *generator);
/* The frame's stack as it was at another instruction. */
const struct wh_seen_stack *wh_far_stack_at(const struct wh_far_frame *frame, int32_t offset);

/* The frame may be NULL, and so may the function, for any. */
bool wh_far_frame_is(const struct wh_far_frame *frame, const char *module, const char *function);

/* Whether its module is one of libraries.h. */
bool wh_far_is_library(const struct wh_far_frame *frame);

size_t wh_far_local_count(const PyObject *code);
const PyObject *wh_far_local_name(const PyObject *code, size_t index);
/* Its variables come first, and then its stack of values, whose upper part is stale. */
const PyObject *wh_far_slot(const struct wh_far_frame *frame, size_t index);
/* Out of its cell. */
const PyObject *wh_far_local(const struct wh_far_frame *frame, size_t index);
/* NULL if there is no such frame or variable. */
const PyObject *wh_far_variable(const struct wh_far_frame *frame, const char *name);
const PyObject *wh_far_self(const struct wh_far_frame *frame);

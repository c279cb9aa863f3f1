/* Turns a thread's Python frames into a stack id. All of these return 0 for "unknown". */
#pragma once

#include "tracer/cpython/api.h"
#include "tracer/state/thread.h"

enum {
    WH_HOT_STACK = 2,    /* for a hot lock that nobody has waited for, or with no session */
    WH_SHORT_STACK = 16, /* for what happens all the time: acquisitions and creations */
    WH_FULL_STACK = 128,
};

bool wh_py_stacks_start(void);

/* By pointer: only for a thread that is running Python, so that its state cannot be freed. */
uint32_t wh_py_own_stack(const void *thread_state, unsigned depth);
/* Its two steps. A hash of the frames' raw words is enough to know a stack again. */
uint64_t wh_py_hash_frames(const void *thread_state, unsigned depth);
uint32_t wh_py_hashed_stack(const void *thread_state, unsigned depth, uint64_t frames_hash);
/* Also gives a hash of the exact instructions, which tells two calls on one line apart. */
uint32_t wh_py_own_site(const void *thread_state, uint64_t *instructions);
/* Adds the frame of a suspended generator or coroutine. Returns 0 if it cannot be known. */
uint32_t wh_py_push_generator(uint32_t caller, const PyObject *generator);
/* Through the kernel: for any thread at any time. Takes some microseconds. */
uint32_t wh_py_stack_of(struct wh_live_thread *thread);

/* For the hooks in which the interpreter hands over the GIL, or posts to a lock's semaphore. */
uint32_t wh_py_stack_at_drop(struct wh_live_thread *self, const void *thread_state);
uint32_t wh_py_stack_at_take(struct wh_live_thread *self);
uint32_t wh_py_stack_at_post(struct wh_live_thread *self);
/* For any libc hook, within a ration a keyframe. */
uint32_t wh_py_stack_in_hook(struct wh_live_thread *self);
/* Within a larger ration. */
uint32_t wh_py_wanted_stack_in_hook(struct wh_live_thread *self);
/* The native call that returns to `caller` is on top. A `wanted` one has a larger ration. */
uint32_t wh_native_stack(struct wh_live_thread *self, const void *caller, bool wanted);

/* For code that this thread is running or owns: its function's id, and a hash of its identity. */
uint32_t wh_py_function_of(const PyObject *code);
uint64_t wh_py_code_key(const PyObject *code);

/* A new code object may come to lie at this address. */
void wh_py_code_freed(const PyObject *code);
/* Where the GIL is off, nothing shows a thread's state to the hooks. This looks them all up. */
void wh_py_find_thread_states(void);

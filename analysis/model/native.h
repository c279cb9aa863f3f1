/* In which C function an actor was, at some Python frames. */
#pragma once

#include "analysis/model/c_stacks.h"

/* The actor's native samples at the Python frames of this stack, in any state; or NULL. */
const GPtrArray *wh_native_samples(const struct wh_actor *actor, const struct wh_stack *stack);

/* Where an actor was for over half of its time at some Python frames, in one of some states. */
struct wh_native_place {
    const struct wh_stack *stack; /* NULL if that was in no C frame, or was seen only once */
    bool was_running;
};

/* `states` has a bit for each. */
struct wh_native_place wh_native_place_of(const struct wh_actor *actor,
                                          const struct wh_stack *stack, unsigned states);

/* Its innermost C frames reach into a library that is not the interpreter's or the system's. */
bool wh_is_in_library(const struct wh_stack *stack);

/* These return new strings. */

/* The innermost C frame that tells something: "deflate (libz.so.1)" or "libz.so.1+0x5d80" */
char *wh_native_describe(const struct wh_stack *stack);
/* The way there: "compress (python3.11) > deflate (libz.so.1)" */
char *wh_native_describe_way(const struct wh_stack *stack);
/* Stands for a C function on any machine. */
char *wh_symbol_key(const struct wh_function *function);

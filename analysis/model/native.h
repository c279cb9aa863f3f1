/* Stacks that have C frames among the Python ones. They only divide the time of other samples. */
#pragma once

#include "analysis/model/resource.h"

struct wh_c_stacks {
    GHashTable *samples;   /* by actor and Python frames: a GPtrArray of struct wh_tally */
    GHashTable *functions; /* the C ones, by id */
    GHashTable *stacks;    /* a set of all their frames */
};

struct wh_c_stacks wh_native_new(void);
void wh_native_clear(struct wh_c_stacks *native);

/* The one frame that is equal to this. */
const struct wh_stack *wh_native_frame(struct wh_c_stacks *native, struct wh_stack frame);
/* It uses the actor, stack, state, count and time. */
void wh_native_add(struct wh_c_stacks *native, struct wh_tally sample);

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

bool wh_is_c_frame(const struct wh_stack *frame);
/* Its innermost C frames reach into a library that is not the interpreter's or the system's. */
bool wh_is_in_library(const struct wh_stack *stack);

/* These return new strings. */

/* The innermost C frame that tells something: "deflate (libz.so.1)" or "libz.so.1+0x5d80" */
char *wh_native_describe(const struct wh_stack *stack);
/* The way there: "compress (python3.11) > deflate (libz.so.1)" */
char *wh_native_describe_way(const struct wh_stack *stack);
/* Stands for a C function on any machine. */
char *wh_symbol_key(const struct wh_function *function);

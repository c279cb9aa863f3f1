/* Finds what the program calls an object, in the way of tracer/cpython/names.c. */
#pragma once

#include "outside/actor.h"

/* "sys.stdout" or "sys.stderr", if it is the buffer of one of those; else NULL. */
const char *wh_far_stream_name(const void *runtime, const PyObject *buffer);

/*
 * Looks among the variables in sight of its waiter and its holder, either of which may be NULL. If
 * they have only parameters for it, it goes on to the other actors, if any are given.
 */
const char *wh_far_name(const struct wh_far_instance *instance, const struct wh_far_actor *waiter,
                        const struct wh_far_actor *holder, const GPtrArray *others);

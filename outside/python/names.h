/* Finds what the program calls an object, in the way of tracer/cpython/names.c. */
#pragma once

#include "outside/actor.h"

/* Looks among the variables in sight of each actor in turn. Any of them may be NULL. */
const char *wh_far_name(const struct wh_far_instance *instance,
                        const struct wh_far_actor *const *actors, size_t count);

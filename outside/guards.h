/*
 * Who initialises a C++ static. Its guard names nobody, but that thread must be inside the same
 * function as those that wait at the guard.
 */
#pragma once

#include "outside/actor.h"
#include "outside/mappings.h"

/* NULL unless just one of the other threads that sleep has that function on its stack. */
const struct wh_far_actor *wh_find_initialiser(const struct wh_far_actor *waiter,
                                               const GPtrArray *threads, const GArray *mappings);

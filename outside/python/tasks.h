/* asyncio's tasks, on any loop: their stacks, and what each awaits. */
#pragma once

#include "outside/actor.h"

/*
 * Appends a new struct wh_far_actor to `tasks` for each that has not finished. `states` are from
 * wh_far_states. Returns false if there are too many.
 */
bool wh_far_find_tasks(const void *runtime, const GArray *states, const GPtrArray *threads,
                       GPtrArray *tasks);

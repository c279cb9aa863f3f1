/* What an actor's frames show it to have: locks, loans, and work that others may wait for. */
#pragma once

#include "outside/actor.h"

/* Adds the locks and semaphores. With `in_sight`, also those that it may be named the owner of. */
void wh_claim_locks(struct wh_far_actor *actor, bool in_sight);
/* Whether a frame has a file object with this descriptor among its variables or its self's. */
bool wh_has_file_in_sight(const struct wh_far_actor *actor, int descriptor);

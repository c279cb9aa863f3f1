/* What an actor's frames show it to have: locks, loans, and work that others may wait for. */
#pragma once

#include "outside/actor.h"

/* Makes its claims anew, unless they have been searched for that far. */
void wh_find_claims(struct wh_far_actor *actor, enum wh_claiming claiming);
/* Whether a frame has a file object with this descriptor among its variables or its self's. */
bool wh_has_file_in_sight(const struct wh_far_actor *actor, int descriptor);

/* Waits that are not the program's: those of its harness, and of whoheld's own Python module. */
#pragma once

#include "analysis/model/model.h"

/* Either may be NULL. */
bool wh_is_backstage(const struct wh_actor *actor, const struct wh_stack *stack);

/* Removes each struct wh_finding that is only about such waits. */
void wh_drop_backstage(GPtrArray *findings);

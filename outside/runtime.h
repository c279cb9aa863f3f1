/* Finds the interpreter in another process, and which Python it is. */
#pragma once

#include "outside/error.h"
#include "outside/facts.h"
#include "outside/mappings.h"

/* Returns its _PyRuntime, with wh_py_layout set and the version in `facts`. */
const void *wh_find_runtime(struct wh_outside_facts *facts, const GArray *mappings, GError **error);

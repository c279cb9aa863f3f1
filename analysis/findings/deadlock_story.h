#pragma once

#include "analysis/findings/dependencies.h"

/* Gives the finding its edges, culprits and words. `core` is the struct wh_node that cause it. */
void wh_describe_deadlock(struct wh_finding *finding, const struct wh_wait_graph *graph,
                          const GPtrArray *core);

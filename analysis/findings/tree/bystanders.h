/* Those who only wait behind a deadlock or a hang among processes. */
#pragma once

#include "analysis/findings/tree/graph.h"

/*
 * Adds a finding in the process of the first of `core`, whose victims are all who wait behind
 * those. It marks them and the core as explained. The culprits and the words are left to the rule.
 */
struct wh_finding *wh_finding_add_stuck(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                                        const GPtrArray *core);

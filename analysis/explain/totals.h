/*
 * Explains all the waits for a resource. The history may lack many of them, so the tallies say how
 * much is due to each holder or waker, and a walk of the waits that it has says how that divides.
 */
#pragma once

#include "analysis/explain/explanation.h"

/*
 * Adds `time_ns` of waits by `op`, divided among those who held the resource or had a loan of it:
 * by their blame where there is any, and otherwise by samples.
 */
void wh_explain_by_holders(struct wh_explanation *explanation, const struct wh_resource *resource,
                           enum wh_op op, uint64_t time_ns);

/* Adds the waits by `op` at `line`, open ones too, divided among their wakers. */
void wh_explain_by_wakers(struct wh_explanation *explanation, const struct wh_resource *resource,
                          enum wh_op op, const struct wh_stack *line);

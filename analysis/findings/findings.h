/* Runs the rules. */
#pragma once

#include "analysis/findings/phrases.h"

/* Returns struct wh_finding, worst first, in an array that frees them. */
GPtrArray *wh_find(const struct wh_recording *recording);

/* The kind that each rule finds, and then NULL. Several rules can find one kind. */
const char *wh_kind_of_rule(size_t rule);

/* True for a kind of finding that is a hang, or the risk of one. */
bool wh_is_bad_at_any_cost(const char *kind);
bool wh_is_hang(const char *kind);

/* Whether any rule can tell if these waits held anyone up. */
bool wh_is_judged(const struct wh_resource *resource, enum wh_op op);

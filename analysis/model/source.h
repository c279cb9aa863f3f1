/* Source lines as outputs show them. */
#pragma once

#include "analysis/model/stack.h"

/*
 * Like wh_stack_source, but fit to be passed round: unless the analysis is verbatim, strings are
 * blank and comments gone. NULL too for a language in which those cannot be told apart.
 */
const char *wh_stack_quote(const struct wh_stack *frame);

/* Whether the analysis that the frame comes from keeps everything. */
bool wh_stack_is_verbatim(const struct wh_stack *frame);

/* Whether a file on disk is still the one that a process ran. */
#pragma once

#include "analysis/model/model.h"

/* False if it was written, or put at this path, since the process began. */
bool wh_predates_process(const char *path, const struct wh_process *process);

/* False if the source's lines do not define this Python function where the trace says. */
bool wh_defines(const GPtrArray *lines, const struct wh_function *function);

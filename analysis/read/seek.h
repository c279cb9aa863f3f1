/* Reads only as much of the traces as a window needs. */
#pragma once

#include "analysis/read/graph.h"

/* `traces` are struct wh_trace, oldest first. */
bool wh_read_window(struct wh_pass *pass, const GPtrArray *traces, const struct wh_window *window,
                    GError **error);

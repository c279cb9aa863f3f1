/* A part of a request's story, in words. */
#pragma once

#include "analysis/requests/parts.h"

/* Of those that it waited for itself, or else of those behind them. NULL if there is none. */
const struct wh_request_culprit *wh_worst_culprit(const struct wh_request_part *part,
                                                  bool is_behind);
/* A new string: "waiting for cache_lock, which GET /report held at app.py:12" */
char *wh_describe_part(const struct wh_request_part *part);

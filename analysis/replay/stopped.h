/*
 * Long-lived threads that end just as they are joined were most likely told to, by a flag. Their
 * work then lasts as long as the program's, and does not set its length.
 */
#pragma once

#include "analysis/replay/course.h"

/* A new set of their courses. */
GHashTable *wh_stopped_among(const struct wh_courses *courses);

static inline bool wh_is_join(const struct wh_example *wait)
{
    return wait->op == WH_OP_JOIN && wh_has(wait->resource, WH_AWAITS_WORK);
}

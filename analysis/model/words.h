/* The model's values in words. */
#pragma once

#include "analysis/model/numbers.h"
#include "probes/events.h"

/* Returned by value, so that `wh_duration(ns).text` can be an argument of printf. */
struct wh_phrase {
    char text[32];
};

struct wh_phrase wh_duration(uint64_t ns); /* "840 ns", "12.3 ms", "1.50 s", "12.5 min" */
struct wh_phrase wh_count(uint64_t count); /* "12,345", "12.3 M" */
struct wh_phrase wh_percent(double share); /* "42%", "<1%", for a share of 1 */
const char *wh_plural(uint64_t count, const char *ending); /* "" for 1 */

/* The labels of the trace format: wh_state_name(WH_GIL_HELD) is "gil_held". */
#define WH_DECLARE_NAMER(name) const char *wh_##name##_name(enum wh_##name value);
WH_ENUMS(WH_DECLARE_NAMER)

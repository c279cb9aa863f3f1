/* Adds up the durations of timed calls and of requests. `*sum` is NULL until there are some. */
#pragma once

#include "probes/durations.h"
#include "probes/events.h"

/* Takes the buckets from the lists of a tally, and the rest from `more`. */
void wh_durations_add_tally(struct wh_durations **sum, const struct wh_durations *more,
                            struct wh_list buckets, struct wh_list counts);
void wh_durations_merge(struct wh_durations **sum, const struct wh_durations *more);

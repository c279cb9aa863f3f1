/* Charges the time between a thread's events, and the cost of counting, to the running function. */
#pragma once

#include "tracer/state/profile/row.h"

/* Charges up to the present, and makes `next` the running function. */
void wh_move_to(struct wh_live_profile *profile, struct wh_call_row *next);
/* Makes it that as of the last event. */
void wh_move_untimed(struct wh_live_profile *profile, struct wh_call_row *next);
/* Charges up to `now`, for a time in which the thread may have waited, or lost its core. */
void wh_charge_in_full(struct wh_live_profile *profile, struct wh_call_clocks now,
                       uint64_t off_core_ns);

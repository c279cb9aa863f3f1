#pragma once

#include "probes/events.h"

/* What is known of an event besides its fields. */
struct wh_envelope {
    struct wh_origin origin;
    uint64_t emitted_ns;     /* on the LTTng daemon's monotonic clock */
    int64_t clock_offset_ns; /* from that clock to 1970 */
    const char *tracer;      /* keyframes only; may be NULL */
};

struct wh_ledger;
void wh_keyframe_take(struct wh_ledger *ledger, const struct wh_envelope *envelope,
                      const struct wh_event *event);

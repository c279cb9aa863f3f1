/* A clock that stands still during some periods, such as a thread's waits. */
#pragma once

#include "analysis/model/period.h"

/* Starts zeroed. */
struct wh_axis {
    GArray *stops;
};

/* The periods may come in any order, and overlap. */
void wh_axis_add_stop(struct wh_axis *axis, struct wh_period period);
void wh_axis_add_stops(struct wh_axis *axis, const struct wh_axis *other);
/* Once all are added, and before it is read. */
void wh_axis_finish(struct wh_axis *axis);
void wh_axis_clear(struct wh_axis *axis);
typedef struct wh_axis wh_axis;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wh_axis, wh_axis_clear)

/* What it shows at that time. */
uint64_t wh_axis_reading(const struct wh_axis *axis, uint64_t at_ns);
/* The earliest time at which it shows that. */
uint64_t wh_axis_time(const struct wh_axis *axis, uint64_t reading_ns);

/* How far it runs meanwhile. */
static inline uint64_t wh_axis_length(const struct wh_axis *axis, uint64_t from_ns, uint64_t to_ns)
{
    return from_ns < to_ns ? wh_axis_reading(axis, to_ns) - wh_axis_reading(axis, from_ns) : 0;
}

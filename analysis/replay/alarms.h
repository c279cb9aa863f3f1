/* A heap of the times at which players are to go on. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdint.h>

struct wh_alarm {
    double at_ns;
    uint32_t player;
    uint32_t turn; /* it is void once its player has had another */
};

/* `alarms` is an array of struct wh_alarm. */
void wh_alarm_set(GArray *alarms, struct wh_alarm alarm);
struct wh_alarm wh_alarm_take_first(GArray *alarms);

static inline double wh_first_alarm_ns(const GArray *alarms)
{
    return alarms->len ? g_array_index(alarms, struct wh_alarm, 0).at_ns : INFINITY;
}

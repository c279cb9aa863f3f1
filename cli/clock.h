/* Deadlines, in microseconds of g_get_monotonic_time. */
#pragma once

#include <glib.h>

#define WH_NEVER G_MAXINT64

static inline gint64 wh_deadline_in(double seconds)
{
    return g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
}

/* Rounded up; 0 once it has passed. */
static inline int wh_ms_until(gint64 deadline)
{
    gint64 ms = (deadline - g_get_monotonic_time() + 999) / 1000;
    return (int)CLAMP(ms, 0, G_MAXINT);
}

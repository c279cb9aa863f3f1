#include "analysis/replay/axis.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

#include <stdbool.h>

struct axis_stop {
    struct wh_period period;
    uint64_t reading_ns;
};

void wh_axis_add_stop(struct wh_axis *axis, struct wh_period period)
{
    axis->stops = axis->stops ?: WH_ARRAY_OF(struct axis_stop);
    g_array_append_vals(axis->stops, &(struct axis_stop){.period = period}, 1);
}

void wh_axis_add_stops(struct wh_axis *axis, const struct wh_axis *other)
{
    if (!other->stops)
        return;
    WH_EACH_IN (const struct axis_stop, stop, other->stops)
        wh_axis_add_stop(axis, stop->period);
}

static int earliest_first(const void *first, const void *second)
{
    const struct axis_stop *a = first, *b = second;
    return WH_COMPARE(a->period.from_ns, b->period.from_ns);
}

void wh_axis_finish(struct wh_axis *axis)
{
    if (!axis->stops)
        return;
    g_array_sort(axis->stops, earliest_first);
    struct axis_stop *all = (void *)axis->stops->data, *last = all;
    last->reading_ns = last->period.from_ns;
    for (const struct axis_stop *stop = all + 1; stop < all + axis->stops->len; stop++) {
        if (stop->period.from_ns <= last->period.to_ns) {
            last->period.to_ns = MAX(last->period.to_ns, stop->period.to_ns);
            continue;
        }
        uint64_t reading_ns = last->reading_ns + stop->period.from_ns - last->period.to_ns;
        *++last = (struct axis_stop){stop->period, reading_ns};
    }
    g_array_set_size(axis->stops, (guint)(last - all) + 1);
}

void wh_axis_clear(struct wh_axis *axis)
{
    g_clear_pointer(&axis->stops, g_array_unref);
}

/* The last stop that begins before that time or reading, or NULL. */
static const struct axis_stop *stop_before(const struct wh_axis *axis, uint64_t ns, bool is_reading)
{
    const struct axis_stop *all = axis->stops ? (void *)axis->stops->data : NULL;
    guint low = 0;
    for (guint high = all ? axis->stops->len : 0; low < high;) {
        guint middle = (low + high) / 2;
        if ((is_reading ? all[middle].reading_ns : all[middle].period.from_ns) < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &all[low - 1] : NULL;
}

uint64_t wh_axis_reading(const struct wh_axis *axis, uint64_t at_ns)
{
    const struct axis_stop *stop = stop_before(axis, at_ns, false);
    return stop ? stop->reading_ns + wh_minus(at_ns, stop->period.to_ns) : at_ns;
}

uint64_t wh_axis_time(const struct wh_axis *axis, uint64_t reading_ns)
{
    const struct axis_stop *stop = stop_before(axis, reading_ns, true);
    return stop ? stop->period.to_ns + reading_ns - stop->reading_ns : reading_ns;
}

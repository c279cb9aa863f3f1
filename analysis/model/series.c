#include "analysis/model/series.h"

#include "analysis/model/numbers.h"
#include "probes/durations.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

enum {
    /* A single burst, such as start-up, makes two large steps. It is an event, and not scatter. */
    STEPS_OF_A_BURST = 2,
    DEVIATIONS_IN_RANGE = 3,
};

static void widen_bins(struct wh_series *series)
{
    struct wh_series wider = {.doublings = series->doublings + 1};
    for (int bin = 0; bin < WH_SERIES_BINS; bin++)
        wider.bins[bin / 2] += series->bins[bin];
    *series = wider;
}

static void reach(struct wh_series *series, uint64_t keyframe)
{
    while (keyframe >> series->doublings >= WH_SERIES_BINS)
        widen_bins(series);
}

void wh_series_add(struct wh_series *series, uint64_t keyframe, uint64_t time_ns)
{
    reach(series, keyframe);
    series->bins[keyframe >> series->doublings] += (float)time_ns;
}

void wh_series_merge(struct wh_series *into, const struct wh_series *from)
{
    while (into->doublings < from->doublings)
        widen_bins(into);
    for (uint64_t bin = 0; bin < WH_SERIES_BINS; bin++)
        into->bins[bin >> (into->doublings - from->doublings)] += from->bins[bin];
}

static int smallest_first(const void *a, const void *b)
{
    return WH_COMPARE(*(const float *)a, *(const float *)b);
}

/* From the steps between neighbours, so that a trend or a phase of the program is no scatter. */
uint64_t wh_series_scatter_ns(const struct wh_series *series, uint64_t last_keyframe)
{
    struct wh_series whole = *series;
    reach(&whole, last_keyframe);
    size_t count = last_keyframe >> whole.doublings;
    if (count <= STEPS_OF_A_BURST)
        return 0;
    float steps[WH_SERIES_BINS];
    for (size_t i = 0; i < count; i++)
        steps[i] = fabsf(whole.bins[i + 1] - whole.bins[i]);
    qsort(steps, count, sizeof *steps, smallest_first);
    double sum = 0;
    for (size_t i = 0; i < count - STEPS_OF_A_BURST; i++)
        sum += steps[i];
    /* Without the largest, the mean step between normal values is near their deviation. */
    double deviation = sum / (double)(count - STEPS_OF_A_BURST);
    return (uint64_t)MIN(deviation * sqrt((double)count + 1), 0x1p62);
}

/* How many calls fall below a quantile is binomial, whatever their durations are like. */
struct wh_range wh_quantile_range(const struct wh_durations *durations, double share)
{
    double count = (double)durations->count;
    double rank = MIN(ceil(count * share), 0x1p62);
    double margin = DEVIATIONS_IN_RANGE * sqrt(count * share * (1 - share));
    return (struct wh_range){wh_durations_at(durations, (uint64_t)MAX(round(rank - margin), 1)),
                             wh_durations_at(durations, (uint64_t)ceil(rank + margin))};
}

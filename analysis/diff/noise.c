/* How much of a change is chance, and how much a busier machine accounts for. */
#include "analysis/diff/diff.h"

#include <math.h>

enum {
    LEAST_MEDIAN_NOISE_NS = 1000,
    LEAST_P99_NOISE_NS = 100000,
    /* Most calls that are shorter than this end before the scheduler takes their core away. */
    UNINTERRUPTED_NS = 1000000,
    /* What a typical call, and an unlucky one, lose while one thread is always waiting for a core.
     */
    MEDIAN_DELAY_NS = 4000000,
    P99_DELAY_NS = 40000000,
    MOST_QUEUED = 2,
    SWITCH_INTERVAL_NS = 5000000,
    KEYFRAME_NS = 100000000,
};

/* A thread that comes back to a core finds its caches cold, and so takes more CPU time. */
static const double CPU_A_CORE_WAIT = 0.1, MOST_COLD_SHARE = 0.2;

int64_t wh_least_noise(const struct wh_diff *diff, const struct wh_figure *figure)
{
    if (wh_is_count(figure))
        return 0;
    int64_t most_ns = figure->kind == WH_FIGURE_MEDIAN ? LEAST_MEDIAN_NOISE_NS
                      : figure->kind == WH_FIGURE_P99  ? LEAST_P99_NOISE_NS
                                                       : INT64_MAX;
    return MIN(diff->least_noise_ns, most_ns);
}

static double chance_of(const struct wh_figure *figure, struct wh_value before,
                        struct wh_value after)
{
    if (wh_is_count(figure))
        return fmax(WH_DEVIATIONS * sqrt((double)before.amount), hypot(before.above, after.below));
    /* One freak call in the baseline must not excuse a whole tail of them. */
    if (wh_is_quantile(figure))
        return hypot(fmin(before.above, (double)before.amount), after.below);
    /* Nor must a new cost excuse itself by coming in bursts. */
    double scatter = hypot(before.above, fmin(after.below, 2 * before.above));
    /* Who gets the GIL next is a lottery, even in the one keyframe that scatter leaves out. */
    double draws = ((double)before.amount + (double)after.amount) / SWITCH_INTERVAL_NS;
    double lottery = fmin(WH_DEVIATIONS * sqrt(draws) * SWITCH_INTERVAL_NS, KEYFRAME_NS);
    return wh_is_gil_wait(figure) ? fmax(scatter, lottery) : scatter;
}

static int64_t calls_of(const struct wh_item *item, const struct wh_section *section)
{
    int figure = 0;
    while (section->figures[figure].kind != WH_FIGURE_CALLS)
        figure++;
    return MAX(item->values[figure].amount, 1);
}

/*
 * A core can be slow with nobody waiting for it, as when other guests of its host are busy. The
 * tracer's thread does much the same work each second, so it shows that.
 */
static double slow_core_share(const struct wh_diff *diff)
{
    static const double MOST_SLOWING = 1.5;
    if (!diff->before.pace_ns)
        return 0;
    double slowing = (double)diff->after.pace_ns / (double)diff->before.pace_ns;
    return 1 - 1 / CLAMP(slowing, 1, MOST_SLOWING);
}

static double machine_part(const struct wh_diff *diff, const struct wh_section *section,
                           const struct wh_pair *pair, int figure)
{
    /* Equal waits for a core do not do equal harm, so only half of what both had cancels out. */
    int64_t shared_ns = MIN(diff->before.core_wait_ns, diff->after.core_wait_ns);
    double core_wait_ns = (double)diff->after.core_wait_ns - (double)shared_ns / 2;
    double duration_ns = (double)MAX(diff->after.duration_ns, 1);
    double wait_a_run = core_wait_ns / (double)MAX(diff->after.cpu_ns, 1);
    double queued = fmin(core_wait_ns / duration_ns, MOST_QUEUED);
    double before = (double)pair->changes[figure].before;
    double after = (double)pair->changes[figure].after;
    double slow_share = slow_core_share(diff);
    double slowed = after * fmax(slow_share, fmin(wait_a_run * CPU_A_CORE_WAIT, MOST_COLD_SHARE));
    /* Time that a slow core added to the run holds up others as a wait for one does. */
    double lost_ns = fmax(core_wait_ns, slow_share * fmin((double)diff->after.cpu_ns, after));

    switch (section->figures[figure].kind) {
    case WH_FIGURE_TIME:
        return lost_ns;
    case WH_FIGURE_CPU:
        return slowed;
    case WH_FIGURE_WAIT: /* a holder that has no core delays all who wait for it */
        return lost_ns * fmax(after / duration_ns, 1);
    case WH_FIGURE_CALLS: /* in a run of fixed length */
        return after * wait_a_run;
    case WH_FIGURE_MEDIAN:
        if (after < UNINTERRUPTED_NS)
            return slowed;
        return fmax(slowed, fmin(core_wait_ns / (double)calls_of(pair->after, section),
                                 queued * fmax(before, MEDIAN_DELAY_NS)));
    case WH_FIGURE_P99:
        return fmin(core_wait_ns, queued * fmax(before, P99_DELAY_NS));
    default:
        return 0;
    }
}

void wh_measure_noise(const struct wh_diff *diff, const struct wh_section *section,
                      struct wh_pair *pair, int figure)
{
    struct wh_change *change = &pair->changes[figure];
    change->chance = (double)wh_least_noise(diff, &section->figures[figure]);
    if (diff->options.noise_ns >= 0)
        return;
    change->chance = fmax(change->chance, chance_of(&section->figures[figure],
                                                    wh_value_of(pair->before, section, figure),
                                                    wh_value_of(pair->after, section, figure)));
    change->machine = machine_part(diff, section, pair, figure);
}

/* Works out the changes. */
#include "analysis/diff/diff.h"

#include "analysis/model/each.h"

#include <math.h>

enum {
    LEAST_NOISE_NS = 10000000
};

static void measure(const struct wh_diff *diff, const struct wh_section *section,
                    struct wh_pair *pair, int figure)
{
    int64_t before = wh_value_of(pair->before, section, figure).amount;
    int64_t after = wh_value_of(pair->after, section, figure).amount;
    struct wh_change *change = &pair->changes[figure];
    *change = (struct wh_change){.before = before, .after = after, .percent = NAN};
    if (before < 0 || after < 0)
        return;
    int64_t growth = after - before;
    change->percent = before ? 100 * (double)growth / (double)before : after ? INFINITY : 0;
    wh_measure_noise(diff, section, pair, figure);
    const struct wh_figure *what = &section->figures[figure];
    change->notable = !wh_is_count(what) && ABS(growth) > wh_least_noise(diff, what);
    if (change->notable)
        pair->largest_ns = MAX(pair->largest_ns, ABS(growth));
    pair->notable |= change->notable;
}

static int most_telling_first(const void *first, const void *second)
{
    const struct wh_pair *a = first;
    const struct wh_pair *b = second;
    return b->regressed - a->regressed ?: WH_COMPARE(b->largest_ns, a->largest_ns);
}

static struct wh_comparison compare(const struct wh_diff *diff, const struct wh_section *section)
{
    struct wh_comparison comparison = {section, wh_items_of_side(section, &diff->before),
                                       wh_items_of_side(section, &diff->after),
                                       g_array_new(FALSE, FALSE, sizeof(struct wh_pair))};
    wh_match_items(&comparison);
    WH_EACH_IN (struct wh_pair, pair, comparison.pairs) {
        for (int figure = 0; section->figures[figure].name; figure++)
            measure(diff, section, pair, figure);
    }
    return comparison;
}

struct wh_diff *wh_diff_new(const char *const *before, const char *const *after,
                            struct wh_diff_options options, GError **error)
{
    g_autoptr(wh_diff) diff = g_new0(struct wh_diff, 1);
    if (!wh_side_load(&diff->before, before, error) || !wh_side_load(&diff->after, after, error))
        return NULL;
    diff->options = options;
    diff->least_noise_ns = options.noise_ns < 0
                               ? MAX(LEAST_NOISE_NS, diff->before.duration_ns / 100)
                               : options.noise_ns;
    for (int i = 0; i < WH_SECTIONS; i++)
        diff->comparisons[i] = compare(diff, &wh_sections[i]);
    if (!wh_apply_gate(diff, error))
        return NULL;
    for (int i = 0; i < WH_SECTIONS; i++)
        g_array_sort(diff->comparisons[i].pairs, most_telling_first);
    return g_steal_pointer(&diff);
}

void wh_diff_free(struct wh_diff *diff)
{
    for (int i = 0; i < WH_SECTIONS && diff->comparisons[i].section; i++) {
        struct wh_comparison *comparison = &diff->comparisons[i];
        WH_EACH_IN (struct wh_pair, pair, comparison->pairs) {
            for (int figure = 0; figure < WH_MOST_FIGURES; figure++)
                g_free(pair->changes[figure].reason);
        }
        g_ptr_array_unref(comparison->before);
        g_ptr_array_unref(comparison->after);
        g_array_unref(comparison->pairs);
    }
    json_decref(diff->before.reports);
    json_decref(diff->after.reports);
    g_free(diff);
}

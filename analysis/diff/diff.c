/* Works out the changes, and which of them are regressions. */
#include "analysis/diff/diff.h"

#include "analysis/model/each.h"

#include <math.h>

enum {
    LEAST_NOISE_NS = 10000000,
    CALL_NOISE_NS = 1000,
};

static struct wh_change measure(int64_t before, int64_t after, enum wh_figure_kind kind,
                                const struct wh_diff_options *options)
{
    struct wh_change change = {before, after, NAN, false, false};
    if (before < 0 || after < 0)
        return change;
    int64_t growth = after - before;
    change.percent = before ? 100 * (double)growth / (double)before : after ? INFINITY : 0;
    bool of_a_call = kind == WH_FIGURE_CALL_TIME || kind == WH_FIGURE_CALL_COST;
    int64_t noise_ns = of_a_call ? MIN(CALL_NOISE_NS, options->noise_ns) : options->noise_ns;
    change.notable = kind != WH_FIGURE_COUNT && ABS(growth) > noise_ns;
    change.regressed = (kind == WH_FIGURE_COST || kind == WH_FIGURE_CALL_COST) && change.notable &&
                       options->threshold_percent >= 0 &&
                       change.percent > options->threshold_percent;
    return change;
}

/* What is absent took no time, but its calls have no median. */
static int64_t value_of(const struct wh_entry *entry, const struct wh_figure *figures, int index)
{
    if (entry)
        return entry->values[index];
    enum wh_figure_kind kind = figures[index].kind;
    return kind == WH_FIGURE_CALL_TIME || kind == WH_FIGURE_CALL_COST ? -1 : 0;
}

static void judge(struct wh_pair *pair, const struct wh_section *section, struct wh_diff *diff)
{
    const struct wh_figure *figures = section->figures;
    const struct wh_entry *after = pair->after;
    bool can_regress = after && !after->in_pool && (pair->before || section->new_can_regress);
    bool is_bad_news = after && after->always_bad && !pair->before;
    for (int i = 0; figures[i].name; i++) {
        struct wh_change change =
            measure(value_of(pair->before, figures, i), value_of(after, figures, i),
                    figures[i].kind, &diff->options);
        change.regressed &= can_regress;
        change.regressed |= is_bad_news && diff->options.threshold_percent >= 0;
        if (change.notable)
            pair->largest_ns = MAX(pair->largest_ns, ABS(change.after - change.before));
        pair->notable |= change.notable;
        pair->regressed |= change.regressed;
        diff->regressions += change.regressed;
        pair->changes[i] = change;
    }
}

static int most_telling_first(const void *first, const void *second)
{
    const struct wh_pair *a = first;
    const struct wh_pair *b = second;
    return b->regressed - a->regressed ?: WH_COMPARE(b->largest_ns, a->largest_ns);
}

static void compare(struct wh_diff *diff, const struct wh_section *section)
{
    struct wh_comparison comparison = {section, wh_entries_of(section, &diff->before),
                                       wh_entries_of(section, &diff->after),
                                       g_array_new(FALSE, FALSE, sizeof(struct wh_pair))};
    wh_match_entries(&comparison);
    WH_EACH_IN (struct wh_pair, pair, comparison.pairs)
        judge(pair, section, diff);
    g_array_sort(comparison.pairs, most_telling_first);
    g_array_append_val(diff->comparisons, comparison);
}

struct wh_diff *wh_diff_new(const char *before, const char *after, struct wh_diff_options options,
                            GError **error)
{
    g_autoptr(wh_diff) diff = g_new0(struct wh_diff, 1);
    diff->comparisons = g_array_new(FALSE, FALSE, sizeof(struct wh_comparison));
    if (!wh_side_load(&diff->before, before, error) || !wh_side_load(&diff->after, after, error))
        return NULL;
    if (options.noise_ns < 0)
        options.noise_ns = (int64_t)MAX(LEAST_NOISE_NS, diff->before.duration_ns / 100);
    diff->options = options;
    for (const struct wh_section *section = wh_sections; section->name; section++)
        compare(diff, section);
    return g_steal_pointer(&diff);
}

void wh_diff_free(struct wh_diff *diff)
{
    WH_EACH_IN (struct wh_comparison, comparison, diff->comparisons) {
        g_ptr_array_unref(comparison->before);
        g_ptr_array_unref(comparison->after);
        g_array_unref(comparison->pairs);
    }
    g_array_unref(diff->comparisons);
    json_decref(diff->before.report);
    json_decref(diff->after.report);
    g_free(diff);
}

/* Which changes are regressions, and why. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"
#include "analysis/model/words.h"

#include <math.h>

/* One figure of one row. */
struct subject {
    const struct wh_section *section;
    struct wh_pair *pair;
    int index;
    const struct wh_figure *figure;
    struct wh_change *change;
};

static struct subject subject_of(const struct wh_comparison *comparison, struct wh_pair *pair,
                                 int index)
{
    return (struct subject){comparison->section, pair, index, &comparison->section->figures[index],
                            &pair->changes[index]};
}

static bool is_in(const struct subject *it, enum wh_section_index section)
{
    return it->section == &wh_sections[section];
}

G_GNUC_PRINTF(3, 4)
static void fail(struct wh_diff *diff, const struct subject *it, const char *format, ...)
{
    if (it->change->regressed)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *why = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *label = wh_item_label(it->pair->after ?: it->pair->before);
    it->change->reason = g_strdup_printf("%s: %s.", label, why);
    it->change->regressed = it->pair->regressed = true;
    diff->regressions++;
}

static struct wh_phrase amount(const struct subject *it, int64_t value)
{
    return wh_is_count(it->figure) ? wh_count((uint64_t)value) : wh_duration((uint64_t)value);
}

/* The part of a wait's growth that comes with the findings that the user accepts. */
static double accepted_part(const struct wh_diff *diff, const struct subject *it)
{
    double ns = 0;
    if (it->figure->kind != WH_FIGURE_WAIT || is_in(it, WH_SECTION_FINDINGS) || !it->pair->after ||
        !diff->options.accepted)
        return 0;
    bool of_threads = is_in(it, WH_SECTION_TOTALS) || is_in(it, WH_SECTION_THREADS);
    WH_EACH_IN (struct wh_pair, finding, diff->comparisons[WH_SECTION_FINDINGS].pairs) {
        if (!finding->accepted || !finding->after)
            continue;
        const char *resource = finding->after->resource;
        if (of_threads ? g_str_equal(resource, "GIL") == wh_is_gil_wait(it->figure)
                       : g_str_equal(resource, it->pair->after->name))
            ns += fdim((double)finding->changes[0].after, (double)finding->changes[0].before);
    }
    return ns;
}

/* Whether the figure went the wrong way by more than the threshold, and by more than this noise. */
static bool exceeds(const struct wh_diff *diff, const struct subject *it, double excused,
                    double chance)
{
    double before = (double)it->change->before, after = (double)it->change->after;
    bool must_not_fall = it->figure->kind == WH_FIGURE_CALLS;
    double loss = (must_not_fall ? before - after : after - before) - excused;
    double base = must_not_fall ? after + excused : before;
    return before >= 0 && after >= 0 && loss > chance &&
           100 * loss > diff->options.threshold_percent * base;
}

/*
 * A finding appears when a wait crosses a line, and two kinds can share one wait. So its cost
 * counts only if the wait behind it grew too, where that is known.
 */
static bool has_grown_behind(const struct wh_diff *diff, const struct wh_item *finding)
{
    bool is_gil = g_str_equal(finding->resource, "GIL");
    enum wh_section_index section = is_gil                                     ? WH_SECTION_TOTALS
                                    : g_str_equal(finding->kind, "queue_full") ? WH_SECTION_QUEUES
                                                                               : WH_SECTION_LOCKS;
    const struct wh_comparison *comparison = &diff->comparisons[section];
    int figure = 0;
    while (comparison->section->figures[figure].kind != WH_FIGURE_WAIT)
        figure++;
    bool is_known = false;
    WH_EACH_IN (struct wh_pair, pair, comparison->pairs) {
        if (!pair->after || (!is_gil && !g_str_equal(pair->after->name, finding->resource)))
            continue;
        if (pair->changes[figure].worsened)
            return true;
        is_known |= !isnan(pair->changes[figure].percent);
    }
    return !is_known;
}

static bool is_watched(const struct wh_diff *diff, const struct subject *it)
{
    const struct wh_pair *pair = it->pair;
    if (!diff->options.gates)
        return it->figure->is_cost && !(pair->after && pair->after->in_crew);
    WH_EACH_IN (struct wh_selector, gate, diff->options.gates) {
        if (wh_selector_covers(gate, it->section, pair, it->index))
            return gate->name || !(pair->after && pair->after->in_crew);
    }
    return false;
}

/* The core's speed is only estimated, so what follows it must pass the threshold beyond chance. */
static double margin_of(const struct wh_diff *diff, const struct subject *it)
{
    bool follows_speed = it->figure->kind == WH_FIGURE_CPU || wh_is_gil_wait(it->figure);
    return follows_speed && diff->options.noise_ns < 0 ? it->change->chance : 0;
}

static void judge(struct wh_diff *diff, const struct subject *it)
{
    const struct wh_pair *pair = it->pair;
    struct wh_change *change = it->change;
    double accepted = accepted_part(diff, it);
    double margin = margin_of(diff, it);
    change->worsened =
        exceeds(diff, it, accepted + change->machine + margin, change->chance - margin);
    if (change->worsened && is_in(it, WH_SECTION_FINDINGS))
        change->worsened = has_grown_behind(diff, pair->after);
    if (pair->accepted || !is_watched(diff, it) || (!pair->before && !it->section->new_can_regress))
        return;

    /* A span can be rare, but a function was timed because it matters. */
    bool has_stopped = it->figure->kind == WH_FIGURE_CALLS && change->before > 0 &&
                       !change->after && (change->worsened || is_in(it, WH_SECTION_TIMED));
    if (!pair->before && pair->after->always_bad)
        fail(diff, it, "this finding is new");
    else if (has_stopped)
        fail(diff, it, "it had %s call%s, and now %s", amount(it, change->before).text,
             wh_plural((uint64_t)change->before, "s"),
             pair->after ? "none has ended" : "it is not in the recording");
    else if (change->worsened && !pair->before)
        fail(diff, it, "this finding is new, and cost %s", amount(it, change->after).text);
    else if (change->worsened)
        fail(diff, it, "%s %s from %s to %s", it->figure->title,
             change->after > change->before ? "grew" : "fell", amount(it, change->before).text,
             amount(it, change->after).text);
    else if (!change->regressed)
        change->doubtful = exceeds(diff, it, accepted, (double)wh_least_noise(diff, it->figure));
    diff->doubtful += change->doubtful;
}

static void judge_section(struct wh_diff *diff, const struct wh_comparison *comparison)
{
    WH_EACH_IN (struct wh_pair, pair, comparison->pairs) {
        for (int i = 0; comparison->section->figures[i].name; i++) {
            struct subject it = subject_of(comparison, pair, i);
            judge(diff, &it);
        }
    }
}

static void hold_to_budget(struct wh_diff *diff, const struct subject *it, int64_t budget)
{
    if (it->pair->accepted)
        return;
    if (it->change->after < 0)
        fail(diff, it, "%s has a budget of %s, but is unknown", it->figure->title,
             amount(it, budget).text);
    else if (it->change->after > budget)
        fail(diff, it, "%s is %s, over its budget of %s", it->figure->title,
             amount(it, it->change->after).text, amount(it, budget).text);
}

/* A misspelt name would pass for ever. Only findings are meant to be absent. */
static bool apply_selectors(struct wh_diff *diff, const GArray *selectors, GError **error)
{
    for (guint number = 0; selectors && number < selectors->len; number++) {
        const struct wh_selector *selector = &g_array_index(selectors, struct wh_selector, number);
        bool found = selector->figures[WH_SECTION_FINDINGS];
        for (int section = 0; section < WH_SECTIONS; section++) {
            const struct wh_comparison *comparison = &diff->comparisons[section];
            WH_EACH_IN (struct wh_pair, pair, comparison->pairs) {
                for (int i = 0; comparison->section->figures[i].name; i++) {
                    struct subject it = subject_of(comparison, pair, i);
                    if (!wh_selector_covers(selector, it.section, pair, i))
                        continue;
                    found = true;
                    if (selectors == diff->options.budgets)
                        hold_to_budget(diff, &it, selector->budget);
                }
            }
        }
        if (!found) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                        "neither side has a row for '%s'. --unfold lists the rows.",
                        selector->text);
            return false;
        }
    }
    return true;
}

bool wh_apply_gate(struct wh_diff *diff, GError **error)
{
    const struct wh_comparison *findings = &diff->comparisons[WH_SECTION_FINDINGS];
    WH_EACH_IN (struct wh_pair, pair, findings->pairs) {
        for (char **pattern = diff->options.accepted; pattern && *pattern; pattern++)
            pair->accepted |= wh_pair_matches(pair, *pattern);
    }
    if (!apply_selectors(diff, diff->options.gates, error) ||
        !apply_selectors(diff, diff->options.budgets, error))
        return false;
    if (diff->options.threshold_percent < 0)
        return true;
    for (int section = 0; section < WH_SECTIONS; section++) {
        if (section != WH_SECTION_FINDINGS)
            judge_section(diff, &diff->comparisons[section]);
    }
    judge_section(diff, findings);
    return true;
}

/* `diff`: a table for each section, with a line for each figure that changed. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

#include <math.h>

enum {
    MOST_ITEMS = 12
};

static void add_value(struct wh_table *table, const struct wh_figure *figure, int64_t value,
                      bool present)
{
    if (value < 0 || !present)
        wh_table_cell(table, WH_STYLE_DIM, "%s", present ? "?" : "-");
    else if (wh_is_count(figure))
        wh_table_count(table, value);
    else
        wh_table_duration(table, WH_STYLE_PLAIN, value);
}

static void add_percent(struct wh_table *table, const struct wh_pair *pair,
                        const struct wh_figure *figure, const struct wh_change *change)
{
    enum wh_style style = WH_STYLE_PLAIN;
    if (change->notable && figure->is_cost)
        style = change->after > change->before ? WH_STYLE_WARNING : WH_STYLE_GOOD;
    if (!pair->before || !pair->after)
        wh_table_cell(table, style, "%s", pair->after ? "new" : "gone");
    else if (isfinite(change->percent))
        wh_table_cell(table, style, "%+.1f%%", change->percent);
    else
        wh_table_cell(table, style, "%s", isnan(change->percent) ? "?" : "from 0");
}

static bool is_shown(const struct wh_figure *figure, const struct wh_change *change, bool unfold)
{
    if (change->notable || change->regressed)
        return true;
    if (wh_is_count(figure))
        return unfold || change->before != change->after;
    return (unfold || figure->kind == WH_FIGURE_P99) && (change->before > 0 || change->after > 0);
}

static void add_pair(struct wh_table *table, const struct wh_section *section,
                     const struct wh_pair *pair, bool unfold)
{
    g_autofree char *name = wh_item_label(pair->after ?: pair->before);
    const char *label = name;
    for (int i = 0; section->figures[i].name; i++) {
        const struct wh_figure *figure = &section->figures[i];
        const struct wh_change *change = &pair->changes[i];
        bool leads = !i && (section->always_shown || !pair->notable);
        if (!leads && !is_shown(figure, change, unfold))
            continue;
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", label);
        label = "";
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", figure->title);
        add_value(table, figure, change->before, pair->before);
        add_value(table, figure, change->after, pair->after);
        add_percent(table, pair, figure, change);
        const char *excuse = pair->accepted ? "accepted" : change->doubtful ? "within noise" : "";
        wh_table_cell(table, change->regressed ? WH_STYLE_BAD : WH_STYLE_DIM, "%s",
                      change->regressed ? "regression" : excuse);
    }
}

static void put_comparison(struct wh_text *text, const struct wh_comparison *comparison)
{
    static const struct wh_column columns[] = {
        {"", "", true},       {"", "", true},        {"", "before", false},
        {"", "after", false}, {"", "change", false}, {"", "", false},
    };
    if (!comparison->pairs->len)
        return;
    const struct wh_section *section = comparison->section;
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = 0;
    guint notable = 0;
    WH_EACH_IN (struct wh_pair, pair, comparison->pairs) {
        bool is_news = pair->notable || section->always_shown;
        if (text->options.unfold || pair->regressed || (is_news && shown < MOST_ITEMS)) {
            add_pair(table, section, pair, text->options.unfold);
            shown++;
        } else {
            notable += is_news;
        }
    }
    wh_text_heading(text, section->title, NULL);
    wh_table_print(table, text);
    guint quiet = comparison->pairs->len - shown - notable;
    if (notable)
        wh_text_line(text, WH_STYLE_DIM, 2, "%s more that changed less", wh_count(notable).text);
    if (quiet)
        wh_text_line(text, WH_STYLE_DIM, 2, "%s%s that hardly changed", wh_count(quiet).text,
                     shown ? " more" : "");
}

static void put_noise(struct wh_text *text, const struct wh_diff *diff)
{
    wh_text_line(text, WH_STYLE_DIM, 0, "Changes of up to %s count as noise%s.",
                 wh_duration(diff->least_noise_ns).text,
                 text->options.unfold ? "" : "; --unfold lists everything");
    if (diff->doubtful && diff->options.noise_ns < 0)
        wh_text_wrap(
            text, WH_STYLE_WARNING, 0,
            "%s figure%s passed the threshold, but by no more than chance or a busy machine "
            "can account for: it kept threads from a core for %s before, and %s after. Longer "
            "recordings, several a side or a quieter machine would tell.",
            wh_count(diff->doubtful).text, wh_plural(diff->doubtful, "s"),
            wh_duration(diff->before.core_wait_ns).text,
            wh_duration(diff->after.core_wait_ns).text);
}

static void put_reasons(struct wh_text *text, const struct wh_comparison *comparison)
{
    WH_EACH_IN (struct wh_pair, pair, comparison->pairs) {
        for (int i = 0; i < WH_MOST_FIGURES; i++) {
            if (pair->changes[i].reason)
                wh_text_wrap(text, WH_STYLE_PLAIN, 2, "%s", pair->changes[i].reason);
        }
    }
}

static void put_verdict(struct wh_text *text, const struct wh_diff *diff)
{
    double threshold = diff->options.threshold_percent;
    if (diff->regressions) {
        g_autofree char *beyond = g_strdup_printf(" beyond the threshold of %g%%", threshold);
        wh_text_line(text, WH_STYLE_BAD, 0, "%s regression%s%s:", wh_count(diff->regressions).text,
                     wh_plural(diff->regressions, "s"), diff->options.budgets ? "" : beyond);
        for (int i = 0; i < WH_SECTIONS; i++)
            put_reasons(text, &diff->comparisons[i]);
        return;
    }
    if (threshold >= 0)
        wh_text_line(text, WH_STYLE_GOOD, 0, "Nothing %sgrew beyond the threshold of %g%%%s.",
                     diff->options.gates || diff->options.accepted ? "that is gated " : "",
                     threshold, diff->doubtful ? " and its noise" : "");
    if (diff->options.budgets)
        wh_text_line(text, WH_STYLE_GOOD, 0, "Every budget is met.");
}

static char *name_side(const struct wh_side *side)
{
    size_t more = json_array_size(side->reports) - 1;
    return more ? g_strdup_printf("%s and %zu more", side->paths[0], more)
                : g_strdup(side->paths[0]);
}

static void warn_if_inexact(struct wh_text *text, const struct wh_side *side)
{
    if (side->partial_path)
        wh_text_wrap(text, WH_STYLE_BAD, 0, "! %s is partial, so its figures may be too low.",
                     side->partial_path);
    if (side->estimated)
        wh_text_wrap(text, WH_STYLE_WARNING, 0,
                     "! %s was sampled from outside, so its figures are estimates, its counts too "
                     "low, and some findings cannot be in it.",
                     side->paths[0]);
}

bool wh_write_diff_text(const struct wh_diff *diff, const struct wh_text_options *options,
                        FILE *stream, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {.out = out, .options = *options};
    wh_text_put(&text, WH_STYLE_BOLD, "whoheld diff: ");
    g_autofree char *before = name_side(&diff->before);
    g_autofree char *after = name_side(&diff->after);
    wh_text_line(&text, WH_STYLE_PLAIN, 0, "%s → %s", before, after);
    warn_if_inexact(&text, &diff->before);
    warn_if_inexact(&text, &diff->after);
    for (int i = 0; i < WH_SECTIONS; i++)
        put_comparison(&text, &diff->comparisons[i]);
    wh_text_end_line(&text);
    put_noise(&text, diff);
    put_verdict(&text, diff);
    return wh_text_write(&text, stream, error);
}

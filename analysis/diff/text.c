/* `diff`: a table for each section, with a line for each figure that changed. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ENTRIES = 12
};

static void add_value(struct wh_table *table, const struct wh_figure *figure, int64_t value,
                      bool present)
{
    if (value < 0 || !present)
        wh_table_cell(table, WH_STYLE_DIM, "%s", present ? "?" : "-");
    else if (figure->kind == WH_FIGURE_COUNT)
        wh_table_count(table, value);
    else
        wh_table_duration(table, WH_STYLE_PLAIN, value);
}

static void add_percent(struct wh_table *table, const struct wh_pair *pair,
                        const struct wh_figure *figure, const struct wh_change *change)
{
    enum wh_style style = WH_STYLE_PLAIN;
    if (change->notable && (figure->kind == WH_FIGURE_COST || figure->kind == WH_FIGURE_CALL_COST))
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
    if (figure->kind == WH_FIGURE_COUNT)
        return unfold || change->before != change->after;
    return (unfold || figure->kind == WH_FIGURE_CALL_TIME) &&
           (change->before > 0 || change->after > 0);
}

static void add_pair(struct wh_table *table, const struct wh_section *section,
                     const struct wh_pair *pair, bool unfold)
{
    const struct wh_entry *entry = pair->after ?: pair->before;
    g_autofree char *name = entry->site && !strstr(entry->name, entry->site)
                                ? g_strdup_printf("%s (%s)", entry->name, entry->site)
                                : g_strdup(entry->name);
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
        wh_table_cell(table, WH_STYLE_BAD, "%s", change->regressed ? "regression" : "");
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
        if (text->options.unfold || pair->regressed || (is_news && shown < MOST_ENTRIES)) {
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

static void put_verdict(struct wh_text *text, const struct wh_diff *diff)
{
    wh_text_end_line(text);
    wh_text_line(text, WH_STYLE_DIM, 0, "Changes of up to %s count as noise%s.",
                 wh_duration(diff->options.noise_ns).text,
                 text->options.unfold ? "" : "; --unfold lists everything");
    double threshold = diff->options.threshold_percent;
    if (diff->regressions)
        wh_text_line(text, WH_STYLE_BAD, 0, "%s regression%s beyond the threshold of %g%%.",
                     wh_count(diff->regressions).text, wh_plural(diff->regressions, "s"),
                     threshold);
    else if (threshold >= 0)
        wh_text_line(text, WH_STYLE_GOOD, 0, "Nothing grew beyond the threshold of %g%%.",
                     threshold);
}

static void warn_if_partial(struct wh_text *text, const struct wh_side *side)
{
    if (side->partial)
        wh_text_wrap(text, WH_STYLE_BAD, 0, "! %s is partial, so its figures may be too low.",
                     side->path);
}

bool wh_write_diff_text(const struct wh_diff *diff, const struct wh_text_options *options,
                        FILE *stream, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {.out = out, .options = *options};
    wh_text_put(&text, WH_STYLE_BOLD, "whoheld diff: ");
    wh_text_line(&text, WH_STYLE_PLAIN, 0, "%s → %s", diff->before.path, diff->after.path);
    warn_if_partial(&text, &diff->before);
    warn_if_partial(&text, &diff->after);
    WH_EACH_IN (struct wh_comparison, comparison, diff->comparisons)
        put_comparison(&text, comparison);
    put_verdict(&text, diff);
    return wh_text_write(&text, stream, error);
}

/* The figures that a user names, as in timed.p99:app:handle. */
#include "analysis/diff/diff.h"

#include <string.h>

G_GNUC_PRINTF(2, 3) static bool refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, format, arguments));
    va_end(arguments);
    return false;
}

static bool is_named(const struct wh_figure *figure, const char *name)
{
    g_autofree char *with_unit = g_strconcat(name, "_ns", NULL);
    return g_str_equal(figure->name, name) || g_str_equal(figure->name, with_unit);
}

/* A section alone stands for its costs. */
static unsigned figures_named(const struct wh_section *section, const char *text)
{
    const char *dot = strchr(text, '.');
    g_autofree char *prefix = g_strconcat(section->name, ".", NULL);
    if (dot && !g_str_has_prefix(text, prefix))
        return 0;
    unsigned figures = 0;
    for (int i = 0; section->figures[i].name; i++) {
        if (g_str_equal(text, section->name) ? section->figures[i].is_cost
                                             : is_named(&section->figures[i], dot ? dot + 1 : text))
            figures |= 1U << i;
    }
    return figures;
}

bool wh_selector_add(GArray **selectors, const char *text, GError **error)
{
    const char *colon = strchrnul(text, ':');
    g_autofree char *figure =
        g_strstrip(g_strdelimit(g_ascii_strdown(text, colon - text), "-", '_'));
    struct wh_selector selector = {0};
    unsigned any = 0;
    for (int i = 0; i < WH_SECTIONS; i++)
        any |= selector.figures[i] = figures_named(&wh_sections[i], figure);
    if (!any)
        return refuse(error,
                      "'%s' is not a figure. Name a section of 'whoheld diff --json', a figure, or "
                      "both, such as findings, p99 or locks.wait:cache_lock.",
                      text);
    selector.text = g_strdup(text);
    selector.name = *colon ? g_strdup(colon + 1) : NULL;
    *selectors = *selectors ?: g_array_new(FALSE, FALSE, sizeof selector);
    g_array_append_val(*selectors, selector);
    return true;
}

/* Negative if it is none. A time needs its unit, and a count has none. */
static double amount_of(const char *text, bool is_count)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (end == text || !(number >= 0 && number <= 1e9))
        return -1;
    end += *end == ' ';
    for (size_t i = 0; !is_count && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(end, units[i].name) == 0)
            return number * units[i].ns;
    }
    return !*end && (is_count || number == 0) ? number : -1;
}

bool wh_selector_add_budget(GArray **selectors, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    g_autofree char *figure = equals ? g_strndup(text, (gsize)(equals - text)) : NULL;
    if (!figure)
        return refuse(error, "a budget is a figure and its most, such as p99=20ms, not '%s'.",
                      text);
    if (!wh_selector_add(selectors, figure, error))
        return false;
    struct wh_selector *selector =
        &g_array_index(*selectors, struct wh_selector, (*selectors)->len - 1);
    for (int section = 0; section < WH_SECTIONS; section++) {
        unsigned figures = selector->figures[section];
        if (!figures)
            continue;
        if (figures & (figures - 1))
            return refuse(error, "a budget is for one figure, such as timed.p99, not '%s'.",
                          figure);
        bool is_count = wh_is_count(&wh_sections[section].figures[g_bit_nth_lsf(figures, -1)]);
        selector->budget = (int64_t)amount_of(equals + 1, is_count);
        if (selector->budget < 0)
            return refuse(error, "the budget for %s takes %s, not '%s'.", figure,
                          is_count ? "a number" : "a time with its unit, such as 20ms", equals + 1);
    }
    return true;
}

static bool item_matches(const struct wh_item *item, const char *pattern)
{
    if (!item)
        return false;
    g_autofree char *label = wh_item_label(item);
    const char *names[] = {label, item->name, item->kind, item->site, item->resource};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i] && g_pattern_match_simple(pattern, names[i]))
            return true;
    }
    return false;
}

bool wh_pair_matches(const struct wh_pair *pair, const char *pattern)
{
    return item_matches(pair->after, pattern) || item_matches(pair->before, pattern);
}

bool wh_selector_covers(const struct wh_selector *selector, const struct wh_section *section,
                        const struct wh_pair *pair, int figure)
{
    return (selector->figures[section - wh_sections] & 1U << figure) &&
           (!selector->name || wh_pair_matches(pair, selector->name));
}

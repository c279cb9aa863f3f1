#include "cli/top/lines.h"

#include "analysis/model/each.h"

#include <string.h>

enum {
    GAP = 2,
    NARROWEST_TEXT = 12,
    ROOMY_TEXT = 35,
    WIDEST_TEXT = 60,
};

static void clear_line(void *line)
{
    g_free(((struct wh_line *)line)->text);
}

GArray *wh_lines_new(void)
{
    GArray *lines = WH_ARRAY_OF(struct wh_line);
    g_array_set_clear_func(lines, clear_line);
    return lines;
}

static char *cut_end(const char *raw, int width)
{
    g_autofree char *escaped = wh_text_escape(raw);
    bool fits = wh_text_width(escaped) <= width;
    const char *end = wh_text_fitting(escaped, fits ? width : width - 1);
    return g_strdup_printf("%.*s%s", (int)(end - escaped), escaped, fits ? "" : "…");
}

void wh_add_line(GArray *lines, int width, struct wh_line like, const char *raw)
{
    like.text = cut_end(raw, width);
    g_array_append_val(lines, like);
}

void wh_add_paragraph(GArray *lines, int width, struct wh_line like, const char *raw, int indent)
{
    g_autofree char *escaped = wh_text_escape(raw);
    const char *rest = escaped;
    int margin = 0;
    do {
        const char *end = wh_text_fitting(rest, MAX(width - margin, 2));
        const char *words = rest + strspn(rest, " ");
        const char *space = end;
        while (*end && space > words && !wh_text_can_break_at(space, rest))
            space--;
        end = space > words ? space : end;
        like.text = g_strdup_printf("%*s%.*s", margin, "", (int)(end - rest), rest);
        g_array_append_val(lines, like);
        rest = end + strspn(end, " ");
        margin = MIN(indent, width / 4);
    } while (*rest);
}

struct fitted_column {
    char *title;
    bool is_text;
    int rank;
    int width; /* 0 if it is left out */
};

static const char *cell_of(const json_t *row, size_t column)
{
    return json_string_value(json_array_get(json_object_get(row, "cells"), column)) ?: "";
}

static int total_width(const GArray *columns, int widest_text)
{
    int total = -GAP;
    WH_EACH_IN (const struct fitted_column, column, columns) {
        if (column->width)
            total += GAP + (column->is_text ? MIN(column->width, widest_text) : column->width);
    }
    return total;
}

/* NULL if only the first is left. */
static struct fitted_column *least_telling(GArray *columns)
{
    struct fitted_column *least = NULL;
    for (guint i = 1; i < columns->len; i++) {
        struct fitted_column *column = &g_array_index(columns, struct fitted_column, i);
        if (column->width && (!least || column->rank <= least->rank))
            least = column;
    }
    return least;
}

/* The higher a column's rank, the further text is shortened to keep it. */
static void fit_columns(GArray *columns, int width)
{
    for (struct fitted_column *least; (least = least_telling(columns)); least->width = 0) {
        if (total_width(columns, MAX(ROOMY_TEXT - least->rank * 3, NARROWEST_TEXT)) <= width)
            break;
    }
    int widest = WIDEST_TEXT;
    while (widest > 1 && total_width(columns, widest) > width)
        widest--;
    WH_EACH_IN (struct fitted_column, column, columns) {
        if (column->is_text)
            column->width = MIN(column->width, widest);
    }
}

/* A NULL row is the heading. */
static void add_row(GArray *lines, const GArray *columns, struct wh_line like, const json_t *row)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < columns->len; i++) {
        const struct fitted_column *column = &g_array_index(columns, struct fitted_column, i);
        if (!column->width)
            continue;
        const char *whole = row ? cell_of(row, i) : column->title;
        /* A name or a place has its number at the end, and a phrase its point at the start. */
        bool is_phrase = i && strchr(whole, ' ');
        g_autofree char *cell = (is_phrase ? cut_end : wh_text_fit)(whole, column->width);
        int spare = column->width - wh_text_width(cell);
        g_string_append_printf(text, "%*s%s%*s", (i ? GAP : 0) + (column->is_text ? 0 : spare), "",
                               cell, column->is_text ? spare : 0, "");
    }
    like.text = g_strchomp(g_string_free(text, false));
    g_array_append_val(lines, like);
}

void wh_add_table(GArray *lines, int width, const json_t *columns, const GPtrArray *rows, int sort,
                  const char *mark)
{
    g_autoptr(GArray) fitted = WH_ARRAY_OF(struct fitted_column);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *given = json_array_get(columns, i);
        bool is_sorted = (int)i == sort;
        struct fitted_column column = {
            g_strconcat(json_string_value(json_object_get(given, "title")), is_sorted ? mark : "",
                        NULL),
            json_is_true(json_object_get(given, "is_text")),
            .rank = MAX((int)json_integer_value(json_object_get(given, "rank")), is_sorted ? 7 : 0),
        };
        column.width = wh_text_width(column.title);
        WH_EACH (const json_t, row, rows)
            column.width = MAX(column.width, wh_text_width(cell_of(row, i)));
        g_array_append_val(fitted, column);
    }
    fit_columns(fitted, width);
    add_row(lines, fitted, (struct wh_line){.style = WH_STYLE_BOLD, .row = -1}, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const json_t *row = rows->pdata[i];
        enum wh_style style = (enum wh_style)json_integer_value(json_object_get(row, "style"));
        add_row(lines, fitted, (struct wh_line){.style = style, .row = (int)i}, row);
    }
    WH_EACH_IN (struct fitted_column, column, fitted)
        g_free(column->title);
}

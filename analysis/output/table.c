#include "analysis/output/table.h"

#include "analysis/model/words.h"

enum {
    INDENT = 2,
    GAP = 2,
    NARROWEST_TEXT = 14, /* before the gaps are narrowed */
};

struct cell {
    char *text; /* escaped */
    enum wh_style style;
    GPtrArray *notes; /* in a row's last cell; may be NULL */
};

struct wh_table {
    const struct wh_column *columns;
    size_t count;
    GArray *cells;
    int *widths;
};

static void clear_cell(void *cell)
{
    g_free(((struct cell *)cell)->text);
    g_clear_pointer(&((struct cell *)cell)->notes, g_ptr_array_unref);
}

struct wh_table *wh_table_new(const struct wh_column *columns, size_t count)
{
    struct wh_table *table = g_new(struct wh_table, 1);
    *table = (struct wh_table){columns, count, g_array_new(FALSE, FALSE, sizeof(struct cell)),
                               g_new0(int, count)};
    g_array_set_clear_func(table->cells, clear_cell);
    for (size_t i = 0; i < count; i++)
        wh_table_cell(table, WH_STYLE_DIM, "%s", columns[i].title);
    return table;
}

void wh_table_cell(struct wh_table *table, enum wh_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct cell cell = {wh_text_escape(raw), style, NULL};
    int *width = &table->widths[table->cells->len % table->count];
    *width = MAX(*width, wh_text_width(cell.text));
    g_array_append_val(table->cells, cell);
}

void wh_table_duration(struct wh_table *table, enum wh_style style, uint64_t ns)
{
    wh_table_cell(table, ns ? style : WH_STYLE_DIM, "%s", ns ? wh_duration(ns).text : "-");
}

void wh_table_count(struct wh_table *table, uint64_t count)
{
    wh_table_cell(table, count ? WH_STYLE_PLAIN : WH_STYLE_DIM, "%s",
                  count ? wh_count(count).text : "-");
}

void wh_table_duration_if(struct wh_table *table, bool known, uint64_t ns)
{
    if (known)
        wh_table_duration(table, WH_STYLE_PLAIN, ns);
    else
        wh_table_cell(table, WH_STYLE_DIM, "?");
}

void wh_table_count_if(struct wh_table *table, bool known, uint64_t count)
{
    if (known)
        wh_table_count(table, count);
    else
        wh_table_cell(table, WH_STYLE_DIM, "?");
}

void wh_table_note(struct wh_table *table, const char *note)
{
    struct cell *last = &g_array_index(table->cells, struct cell, table->cells->len - 1);
    last->notes = last->notes ?: g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(last->notes, g_strdup(note));
}

/* Narrows the widest text until the table fits. Returns the gap between columns. */
static int fit(struct wh_table *table)
{
    int gap = GAP;
    for (;;) {
        int total = INDENT - gap;
        int *widest = NULL;
        for (size_t i = 0; i < table->count; i++) {
            table->widths[i] = MIN(table->widths[i], WH_TEXT_WIDTH);
            total += table->widths[i] + gap;
            if (table->columns[i].is_text && (!widest || table->widths[i] > *widest))
                widest = &table->widths[i];
        }
        if (total <= WH_TEXT_WIDTH || !widest || *widest <= 1)
            return gap;
        if (*widest <= NARROWEST_TEXT && gap > 1)
            gap--;
        else
            --*widest;
    }
}

static void print_groups(const struct wh_table *table, struct wh_text *text, int gap)
{
    int column = INDENT;
    bool any = false;
    for (size_t i = 0; i < table->count; i++) {
        const char *group = table->columns[i].group;
        if (group && *group) {
            int width = table->widths[i];
            for (size_t next = i + 1; next < table->count && !table->columns[next].group; next++)
                width += gap + table->widths[next];
            int spare = width - wh_text_width(group);
            g_autoptr(GString) label = g_string_new(group);
            for (int added = 0; added < spare; added++) {
                const char *filler = added < 2 ? " " : "─";
                g_string_insert(label, added % 2 ? 0 : -1, filler);
            }
            wh_text_pad(text, column + MIN(spare, 0));
            wh_text_put(text, WH_STYLE_DIM, label->str);
            any = true;
        }
        column += table->widths[i] + gap;
    }
    if (any)
        wh_text_end_line(text);
}

static void print_row(const struct wh_table *table, struct wh_text *text, const struct cell *cells,
                      int gap)
{
    int column = INDENT;
    for (size_t i = 0; i < table->count; i++) {
        g_autofree char *fitted = wh_text_fit(cells[i].text, table->widths[i]);
        int spare = table->columns[i].is_text ? 0 : table->widths[i] - wh_text_width(fitted);
        wh_text_pad(text, column + spare);
        wh_text_put(text, cells[i].style, fitted);
        column += table->widths[i] + gap;
    }
    wh_text_end_line(text);
    const GPtrArray *notes = cells[table->count - 1].notes;
    for (guint i = 0; notes && i < notes->len; i++)
        wh_text_line(text, WH_STYLE_DIM, 2 * INDENT, "%s", (const char *)notes->pdata[i]);
}

static void print_and_free(struct wh_table *table, struct wh_text *text, int gap)
{
    if (table->cells->len > table->count) {
        print_groups(table, text, gap);
        for (guint i = 0; i < table->cells->len; i += table->count)
            print_row(table, text, &g_array_index(table->cells, struct cell, i), gap);
    }
    g_array_unref(table->cells);
    g_free(table->widths);
    g_free(table);
}

void wh_table_print(struct wh_table *table, struct wh_text *text)
{
    print_and_free(table, text, fit(table));
}

void wh_table_print_whole(struct wh_table *table, struct wh_text *text)
{
    print_and_free(table, text, GAP);
}

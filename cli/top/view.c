#include "cli/top/view.h"

#include "analysis/model/numbers.h"
#include "analysis/output/text.h"

#include <string.h>

void wh_view_init(struct wh_view *view, pid_t pid)
{
    *view = (struct wh_view){.pid = pid};
    for (int i = 0; i < WH_SECTIONS; i++)
        view->panes[i] = (struct wh_pane){g_ptr_array_new(), .sort = -1};
}

void wh_view_clear(struct wh_view *view)
{
    wh_view_close(view);
    for (int i = 0; i < WH_SECTIONS; i++) {
        g_ptr_array_unref(view->panes[i].rows);
        g_free(view->panes[i].chosen_key);
    }
    json_decref(view->board);
    json_decref(view->newest);
    g_free(view->alert);
    g_free(view->message);
}

const json_t *wh_view_section(const struct wh_view *view, int index)
{
    return json_array_get(json_object_get(view->board, "sections"), (size_t)index);
}

static int count_columns(const struct wh_view *view, int index)
{
    return (int)json_array_size(json_object_get(wh_view_section(view, index), "columns"));
}

int wh_view_sort_column(const struct wh_view *view, int index)
{
    int chosen = view->panes[index].sort;
    return chosen >= 0 && chosen < count_columns(view, index)
               ? chosen
               : (int)json_integer_value(json_object_get(wh_view_section(view, index), "sort"));
}

static const char *key_of(const json_t *row)
{
    return json_string_value(json_object_get(row, "key"));
}

/* Numbers go from the highest, and text from the start of the alphabet with blanks last. */
static int compare_cells(const json_t *a, const json_t *b, size_t column, bool by_text)
{
    if (!by_text)
        return WH_COMPARE(json_real_value(json_array_get(json_object_get(b, "values"), column)),
                          json_real_value(json_array_get(json_object_get(a, "values"), column)));
    const char *first = json_string_value(json_array_get(json_object_get(a, "cells"), column));
    const char *second = json_string_value(json_array_get(json_object_get(b, "cells"), column));
    return !*first - !*second ?: strverscmp(first, second);
}

struct ordering {
    size_t column;
    bool by_text, is_reversed;
};

/* Ties go by the figures, from the left. */
static int compare_rows(const void *first, const void *second, void *data)
{
    const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;
    const struct ordering *ordering = data;
    int order = compare_cells(a, b, ordering->column, ordering->by_text);
    for (size_t i = 0; !order && i < json_array_size(json_object_get(a, "values")); i++)
        order = compare_cells(a, b, i, false);
    return ordering->is_reversed ? -order : order;
}

static void arrange(struct wh_view *view, int index)
{
    struct wh_pane *pane = &view->panes[index];
    const json_t *section = wh_view_section(view, index);
    const json_t *rows = json_object_get(section, "rows");
    g_ptr_array_set_size(pane->rows, 0);
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_ptr_array_add(pane->rows, json_array_get(rows, i));
    size_t column = (size_t)wh_view_sort_column(view, index);
    const json_t *heading = json_array_get(json_object_get(section, "columns"), column);
    struct ordering ordering = {column, json_is_true(json_object_get(heading, "is_text")),
                                pane->is_reversed};
    if (count_columns(view, index) > 1)
        g_ptr_array_sort_with_data(pane->rows, compare_rows, &ordering);

    pane->chosen = MAX(MIN(pane->chosen, (int)pane->rows->len - 1), 0);
    for (guint i = 0; i < pane->rows->len; i++) {
        const json_t *row = pane->rows->pdata[i];
        if (!g_strcmp0(key_of(row), pane->chosen_key))
            pane->chosen = (int)i;
        if (index == view->focus && !g_strcmp0(key_of(row), view->details_key)) {
            json_decref(view->details);
            view->details = json_incref(json_object_get(row, "details"));
        }
    }
}

static void show_newest(struct wh_view *view)
{
    json_decref(view->board);
    view->board = json_incref(view->newest);
    view->board_time = view->newest_time;
    for (int i = 0; i < WH_SECTIONS; i++)
        arrange(view, i);
    if (!view->panes[view->focus].rows->len && !view->details)
        wh_view_turn_to_section(view, 1);
}

void wh_view_take(struct wh_view *view, json_t *board)
{
    json_decref(view->newest);
    view->newest = json_incref(board);
    view->newest_time = g_get_real_time();
    if (!view->is_paused)
        show_newest(view);
}

void wh_view_alert(struct wh_view *view, char *text)
{
    g_free(view->alert);
    view->alert = text;
}

void wh_view_tell(struct wh_view *view, char *text)
{
    g_free(view->message);
    view->message = text;
}

static void choose(struct wh_pane *pane, int row)
{
    if (!pane->rows->len)
        return;
    pane->chosen = CLAMP(row, 0, (int)pane->rows->len - 1);
    g_free(pane->chosen_key);
    pane->chosen_key = g_strdup(key_of(pane->rows->pdata[pane->chosen]));
}

void wh_view_turn_to_section(struct wh_view *view, int step)
{
    for (int i = 1; i <= WH_SECTIONS && !view->details; i++) {
        int index = (view->focus + i * (step + WH_SECTIONS)) % WH_SECTIONS;
        if (view->panes[index].rows->len) {
            view->focus = index;
            return;
        }
    }
}

/* A single step past a section's end goes on into the next. */
void wh_view_move(struct wh_view *view, int rows)
{
    if (view->details) {
        view->details_scroll += rows;
        return;
    }
    struct wh_pane *pane = &view->panes[view->focus];
    int row = pane->chosen + rows;
    if (ABS(rows) == 1 && (row < 0 || row >= (int)pane->rows->len)) {
        wh_view_turn_to_section(view, rows);
        pane = &view->panes[view->focus];
        row = rows > 0 ? 0 : G_MAXINT;
    }
    choose(pane, row);
}

/* Findings are always worst first, so from there it is the first table that is sorted. */
static struct wh_pane *pane_to_sort(struct wh_view *view)
{
    if (count_columns(view, view->focus) == 1)
        wh_view_turn_to_section(view, 1);
    if (view->details || count_columns(view, view->focus) <= 1)
        return NULL;
    struct wh_pane *pane = &view->panes[view->focus];
    pane->chosen = 0;
    g_clear_pointer(&pane->chosen_key, g_free);
    return pane;
}

static void sort_anew(struct wh_view *view)
{
    arrange(view, view->focus);
    const json_t *columns = json_object_get(wh_view_section(view, view->focus), "columns");
    const json_t *column = json_array_get(columns, (size_t)wh_view_sort_column(view, view->focus));
    wh_view_tell(view, g_strdup_printf("Sorted by '%s'%s.",
                                       json_string_value(json_object_get(column, "title")),
                                       view->panes[view->focus].is_reversed ? ", in reverse" : ""));
}

void wh_view_sort_by_next(struct wh_view *view, int step)
{
    struct wh_pane *pane = pane_to_sort(view);
    if (!pane)
        return;
    int columns = count_columns(view, view->focus);
    pane->sort = (wh_view_sort_column(view, view->focus) + step + columns) % columns;
    pane->is_reversed = false;
    sort_anew(view);
}

void wh_view_reverse(struct wh_view *view)
{
    struct wh_pane *pane = pane_to_sort(view);
    if (!pane)
        return;
    pane->is_reversed = !pane->is_reversed;
    sort_anew(view);
}

void wh_view_toggle_pause(struct wh_view *view)
{
    view->is_paused = !view->is_paused;
    if (!view->is_paused && view->newest)
        show_newest(view);
}

void wh_view_open(struct wh_view *view)
{
    struct wh_pane *pane = &view->panes[view->focus];
    if (!pane->rows->len)
        return;
    wh_view_close(view);
    choose(pane, pane->chosen);
    view->details = json_incref(json_object_get(pane->rows->pdata[pane->chosen], "details"));
    view->details_key = g_strdup(pane->chosen_key);
}

void wh_view_open_text(struct wh_view *view, const char *const *lines)
{
    wh_view_close(view);
    view->details = json_array();
    for (; *lines; lines++)
        json_array_append_new(view->details,
                              json_pack("{ss si}", "text", *lines, "style", WH_STYLE_PLAIN));
}

void wh_view_close(struct wh_view *view)
{
    json_decref(g_steal_pointer(&view->details));
    g_clear_pointer(&view->details_key, g_free);
    view->details_scroll = 0;
}

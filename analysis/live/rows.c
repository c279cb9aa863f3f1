#include "analysis/live/rows.h"

#include "analysis/model/each.h"
#include "analysis/model/words.h"

enum {
    MOST_ROWS = 500,
    MOST_FRAMES = 64,
    MOST_DETAILS = 1000,
    PID_RANK = 4,
};

json_t *wh_escaped_json(const char *raw)
{
    g_autofree char *escaped = wh_text_escape(raw);
    return json_string(escaped);
}

static bool shows_pids(const struct wh_board_section *section)
{
    return section->report->recording->processes->len > 1 &&
           json_array_size(json_object_get(section->json, "columns")) > 1;
}

static void add_column(struct wh_board_section *section, struct wh_board_column column)
{
    json_array_append_new(json_object_get(section->json, "columns"),
                          json_pack("{ss sb si}", "title", column.title, "is_text", column.is_text,
                                    "rank", column.rank));
}

void wh_section_begin(struct wh_board_section *section, const struct wh_board_column *columns,
                      size_t count, int sort)
{
    section->json = json_pack("{s[] si s[]}", "columns", "sort", sort, "rows");
    section->process = NULL;
    for (size_t i = 0; i < count; i++)
        add_column(section, columns[i]);
    if (shows_pids(section))
        add_column(section, (struct wh_board_column){"pid", false, PID_RANK});
}

static void add_cell(struct wh_board_section *section, const char *raw, double value)
{
    json_array_append_new(section->cells, wh_escaped_json(raw));
    json_array_append_new(section->values, json_real(value));
}

static void end_row(struct wh_board_section *section)
{
    if (!section->process || !shows_pids(section))
        return;
    g_autofree char *pid = g_strdup_printf("%u", section->process->pid);
    add_cell(section, pid, section->process->pid);
}

static int highest_first(const void *first, const void *second, void *column)
{
    const json_t *a = json_object_get(*(json_t *const *)first, "values");
    const json_t *b = json_object_get(*(json_t *const *)second, "values");
    return WH_COMPARE(json_real_value(json_array_get(b, GPOINTER_TO_SIZE(column))),
                      json_real_value(json_array_get(a, GPOINTER_TO_SIZE(column))));
}

json_t *wh_section_end(struct wh_board_section *section)
{
    end_row(section);
    json_t *all = json_object_get(section->json, "rows");
    if (json_array_size(all) <= MOST_ROWS)
        return section->json;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(all); i++)
        g_ptr_array_add(rows, json_array_get(all, i));
    g_ptr_array_sort_with_data(
        rows, highest_first,
        GSIZE_TO_POINTER(json_integer_value(json_object_get(section->json, "sort"))));
    json_t *kept = json_array();
    for (guint i = 0; i < MOST_ROWS; i++)
        json_array_append(kept, rows->pdata[i]);
    json_object_set_new(section->json, "omitted", json_integer(rows->len - MOST_ROWS));
    json_object_set_new(section->json, "rows", kept);
    return section->json;
}

void wh_row_begin(struct wh_board_section *section, const struct wh_process *process,
                  const char *name, enum wh_style style)
{
    end_row(section);
    section->process = process;
    section->cells = json_array();
    section->values = json_array();
    section->details = section->with_details ? json_array() : NULL;
    g_autofree char *key = g_strdup_printf("%u %s", process->id, name);
    json_array_append_new(json_object_get(section->json, "rows"),
                          json_pack("{so si so so so*}", "key", wh_escaped_json(key), "style",
                                    style, "cells", section->cells, "values", section->values,
                                    "details", section->details));
}

void wh_cell_text(struct wh_board_section *section, const char *raw)
{
    add_cell(section, raw, 0);
}

static void add_number(struct wh_board_section *section, struct wh_phrase phrase, double value)
{
    g_autofree char *marked =
        g_strconcat(section->process->from_outside ? "~" : "", phrase.text, NULL);
    add_cell(section, value > 0 ? marked : "-", value);
}

void wh_cell_count(struct wh_board_section *section, uint64_t count)
{
    add_number(section, wh_count(count), (double)count);
}

void wh_cell_duration(struct wh_board_section *section, uint64_t ns)
{
    add_number(section, wh_duration(ns), (double)ns);
}

void wh_cell_share(struct wh_board_section *section, uint64_t part_ns, uint64_t all_ns)
{
    add_number(section, wh_percent(wh_share(part_ns, all_ns)), wh_share(part_ns, all_ns));
}

void wh_cell_unknown(struct wh_board_section *section)
{
    add_cell(section, "?", -1);
}

void wh_cells_of_stack(struct wh_board_section *section, const struct wh_stack *stack)
{
    const struct wh_stack *frame = wh_stack_user_frame(stack);
    g_autofree char *place = frame ? wh_frame_place(frame) : NULL;
    wh_cell_text(section, place ?: "");
    wh_cell_text(section, frame ? frame->function->qualname : "");
}

G_GNUC_PRINTF(3, 0)
static void add_detail(struct wh_board_section *section, enum wh_style style, const char *format,
                       va_list arguments)
{
    if (!section->details || json_array_size(section->details) >= MOST_DETAILS)
        return;
    g_autofree char *raw = json_array_size(section->details) == MOST_DETAILS - 1
                               ? g_strdup("(the rest is left out)")
                               : g_strdup_vprintf(format, arguments);
    json_array_append_new(section->details,
                          json_pack("{so si}", "text", wh_escaped_json(raw), "style", style));
}

void wh_detail(struct wh_board_section *section, enum wh_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_detail(section, style, format, arguments);
    va_end(arguments);
}

void wh_detail_stack(struct wh_board_section *section, const struct wh_stack *stack,
                     const char *format, ...)
{
    if (!section->details)
        return;
    wh_detail(section, WH_STYLE_PLAIN, "%s", "");
    va_list arguments;
    va_start(arguments, format);
    add_detail(section, WH_STYLE_BOLD, format, arguments);
    va_end(arguments);
    if (!stack)
        wh_detail(section, WH_STYLE_DIM, "  (its stack is unknown)");
    for (int depth = 0; stack && depth < MOST_FRAMES; stack = stack->caller, depth++) {
        g_autofree char *place = wh_frame_describe(stack);
        bool is_own = stack->function->provenance == WH_CODE_USER;
        wh_detail(section, is_own ? WH_STYLE_PLAIN : WH_STYLE_DIM, "  %s", place);
        const char *source = is_own ? wh_stack_source(stack) : NULL;
        if (source)
            wh_detail(section, WH_STYLE_DIM, "      %s", source);
    }
    if (stack)
        wh_detail(section, WH_STYLE_DIM, "  (and its callers)");
}

#include "cli/top/frame.h"

#include "analysis/model/each.h"
#include "analysis/model/words.h"

#include <string.h>

enum {
    BATCH_ROWS = 20,
    FINDINGS = 0,      /* the section */
    ROOMY_HEIGHT = 30, /* from here on a blank line sets the sections apart */
    INDENT = 2,
};

#define IN_STYLE(sort) ((struct wh_line){.style = (sort), .row = -1})

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static enum wh_style style_in(const json_t *object)
{
    return (enum wh_style)json_integer_value(json_object_get(object, "style"));
}

static void add_title(GArray *lines, const struct wh_view *view, int width)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local((view->board_time ?: g_get_real_time()) / G_USEC_PER_SEC);
    g_autofree char *clock = g_date_time_format(time, "%H:%M:%S");
    g_autofree char *title = g_strdup_printf(
        "%swhoheld top %s  pid %d  %s  %s", view->is_paused ? "PAUSED  " : "", clock, view->pid,
        text_of(view->board, "extent"), text_of(view->board, "command"));
    wh_add_line(lines, width, IN_STYLE(WH_STYLE_BOLD), g_strchomp(title));
}

static void add_remarks(GArray *lines, const struct wh_view *view, int width)
{
    if (view->alert)
        wh_add_paragraph(lines, width, IN_STYLE(WH_STYLE_BAD), view->alert, 0);
    else if (!view->board)
        wh_add_line(lines, width, IN_STYLE(WH_STYLE_PLAIN), "Waiting for the first events…");
    if (json_is_true(json_object_get(view->board, "estimated")))
        wh_add_line(lines, width, IN_STYLE(WH_STYLE_PLAIN),
                    "Sampled from outside: figures (~) are estimates, and ? is unknown.");
    const json_t *notices = json_object_get(view->board, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++) {
        g_autofree char *notice =
            g_strconcat("! ", json_string_value(json_array_get(notices, i)), NULL);
        wh_add_paragraph(lines, width, IN_STYLE(WH_STYLE_WARNING), notice, INDENT);
    }
}

static void add_findings(GArray *lines, const struct wh_view *view, int width)
{
    const GPtrArray *rows = view->panes[FINDINGS].rows;
    wh_add_line(lines, width, IN_STYLE(WH_STYLE_BOLD), "Findings");
    const json_t *if_empty = json_object_get(wh_view_section(view, FINDINGS), "if_empty");
    if (!rows->len)
        wh_add_paragraph(lines, width, IN_STYLE(style_in(if_empty)), text_of(if_empty, "text"), 0);
    for (guint row = 0; row < rows->len; row++) {
        const json_t *cells = json_object_get(rows->pdata[row], "cells");
        for (size_t i = 0; i < json_array_size(cells); i++) {
            const char *cell = json_string_value(json_array_get(cells, i));
            g_autofree char *text =
                i ? g_strconcat("   ", cell, NULL) : g_strdup_printf("%u. %s", row + 1, cell);
            struct wh_line like = {.style = i ? WH_STYLE_PLAIN : style_in(rows->pdata[row]),
                                   .row = (int)row};
            wh_add_paragraph(lines, width, like, text, i ? 5 : 3);
        }
    }
}

/* Its heading and all its rows, or nothing. */
static GArray *lines_of_section(const struct wh_view *view, int index, int width, bool marks_sort)
{
    GArray *lines = wh_lines_new();
    const struct wh_pane *pane = &view->panes[index];
    const char *mark = !marks_sort ? "" : pane->is_reversed ? "▲" : "▼";
    if (view->board && index == FINDINGS)
        add_findings(lines, view, width);
    else if (pane->rows->len)
        wh_add_table(lines, width, json_object_get(wh_view_section(view, index), "columns"),
                     pane->rows, wh_view_sort_column(view, index), mark);
    return lines;
}

static void copy_line(GArray *to, const GArray *from, int index, int chosen_row)
{
    struct wh_line line = g_array_index(from, struct wh_line, index);
    line.text = g_strdup(line.text);
    line.is_chosen = line.row >= 0 && line.row == chosen_row;
    g_array_append_val(to, line);
}

static void add_blank(GArray *lines)
{
    wh_add_line(lines, 0, IN_STYLE(WH_STYLE_PLAIN), "");
}

/* How many rows it has, with those that the board left out. */
static int count_rows(const struct wh_view *view, int index)
{
    return (int)(view->panes[index].rows->len +
                 json_integer_value(json_object_get(wh_view_section(view, index), "omitted")));
}

GArray *wh_frame_for_batch(const struct wh_view *view, int width)
{
    GArray *frame = wh_lines_new();
    add_title(frame, view, width);
    add_remarks(frame, view, MIN(width, WH_TEXT_WIDTH));
    for (int index = 0; index < WH_SECTIONS && !view->alert; index++) {
        g_autoptr(GArray) lines = lines_of_section(
            view, index, index == FINDINGS ? MIN(width, WH_TEXT_WIDTH) : width, false);
        if (lines->len)
            add_blank(frame);
        for (guint i = 0; i < lines->len; i++) {
            if (g_array_index(lines, struct wh_line, i).row < BATCH_ROWS)
                copy_line(frame, lines, (int)i, -1);
        }
        g_autofree char *more =
            g_strdup_printf("and %d more", count_rows(view, index) - BATCH_ROWS);
        if (count_rows(view, index) > BATCH_ROWS)
            wh_add_line(frame, width, IN_STYLE(WH_STYLE_DIM), more);
    }
    add_blank(frame);
    return frame;
}

/* Each section has a heading and a row, the chosen one first, and then they take turns. */
static void share_height(GArray *const sections[WH_SECTIONS], int focus, int gap, int room,
                         int heights[WH_SECTIONS])
{
    for (int turn = -1; turn < WH_SECTIONS; turn++) {
        int index = turn < 0 ? focus : turn;
        if (heights[index] || !sections[index]->len || room < (turn < 0 ? 1 : 2 + gap))
            continue;
        heights[index] = MIN(2, room);
        room -= heights[index] + gap;
    }
    for (bool grew = true; grew;) {
        grew = false;
        /* The findings have two turns in each round. */
        for (int turn = -1; turn < WH_SECTIONS && room > 0; turn++) {
            int index = MAX(turn, FINDINGS);
            if (heights[index] && heights[index] < (int)sections[index]->len) {
                heights[index]++;
                room--;
                grew = true;
            }
        }
    }
}

/* `lines` begin with the heading, which `scroll` does not count. */
static void scroll_to_chosen(struct wh_pane *pane, const GArray *lines, int shown)
{
    for (int i = (int)lines->len - 1; i > 0; i--) {
        if (g_array_index(lines, struct wh_line, i).row == pane->chosen)
            pane->scroll = CLAMP(pane->scroll, i - shown, i - 1);
    }
    pane->scroll = CLAMP(pane->scroll, 0, (int)lines->len - 1 - shown);
}

static void add_section(GArray *frame, struct wh_view *view, int index, const GArray *lines,
                        int height)
{
    struct wh_pane *pane = &view->panes[index];
    int shown = MAX(height - 1, 1);
    scroll_to_chosen(pane, lines, shown);
    if (height > 1)
        copy_line(frame, lines, 0, -1);
    for (int i = 1; i <= shown; i++)
        copy_line(frame, lines, pane->scroll + i, index == view->focus ? pane->chosen : -1);
}

static void add_sections(GArray *frame, struct wh_view *view, int width, int room, int gap)
{
    GArray *sections[WH_SECTIONS];
    for (int index = 0; index < WH_SECTIONS; index++)
        sections[index] = lines_of_section(view, index, width, true);
    int heights[WH_SECTIONS] = {0};
    share_height(sections, view->focus, gap, room, heights);
    for (int index = 0; index < WH_SECTIONS; index++) {
        if (heights[index] && gap)
            add_blank(frame);
        if (heights[index])
            add_section(frame, view, index, sections[index], heights[index]);
        g_array_unref(sections[index]);
    }
}

static void add_details(GArray *frame, struct wh_view *view, int width, int room)
{
    g_autoptr(GArray) lines = wh_lines_new();
    for (size_t i = 0; i < json_array_size(view->details); i++) {
        const json_t *detail = json_array_get(view->details, i);
        const char *text = text_of(detail, "text");
        wh_add_paragraph(lines, width, IN_STYLE(style_in(detail)), text,
                         (int)strspn(text, " ") + INDENT);
    }
    view->details_scroll = MAX(MIN(view->details_scroll, (int)lines->len - room), 0);
    for (int i = view->details_scroll; i < (int)lines->len && room-- > 0; i++)
        copy_line(frame, lines, i, -1);
}

static void add_footer(GArray *frame, const struct wh_view *view, int width)
{
    const struct wh_pane *pane = &view->panes[view->focus];
    g_autofree char *keys =
        view->details ? g_strdup("Esc back  Up/Down scroll  p pause  w save  q quit")
                      : g_strdup_printf("? help  q quit  Enter open  Tab next  s sort  p pause  "
                                        "w save    %d of %d",
                                        MIN(pane->chosen + 1, (int)pane->rows->len),
                                        count_rows(view, view->focus));
    g_autofree char *message = view->message ? wh_text_fit(view->message, width) : NULL;
    wh_add_line(frame, width, IN_STYLE(message ? WH_STYLE_BOLD : WH_STYLE_DIM), message ?: keys);
}

GArray *wh_frame_for_screen(struct wh_view *view, int width, int height)
{
    GArray *frame = wh_lines_new();
    add_title(frame, view, width);
    add_remarks(frame, view, width);
    g_array_set_size(frame, MIN(frame->len, (guint)(view->board ? 1 + height / 5 : height)));
    bool has_footer = height > (int)frame->len + 1;
    int room = height - (int)frame->len - has_footer;
    if (view->details)
        add_details(frame, view, width, room);
    else
        add_sections(frame, view, width, room, height >= ROOMY_HEIGHT);
    while ((int)frame->len < height - has_footer)
        add_blank(frame);
    if (has_footer)
        add_footer(frame, view, width);
    return frame;
}

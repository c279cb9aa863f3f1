/* Tables that fit the report's width. */
#pragma once

#include "analysis/output/text.h"

struct wh_column {
    const char *group; /* a heading above this column's, and those of the next without one */
    const char *title;
    bool is_text; /* left-aligned, and shortened if the table is too wide */
};

// clang-format off
#define WH_STATE_COLUMNS \
    {"GIL", "held", false}, {NULL, "wait", false}, \
    {"waiting for", "lock", false}, {NULL, "queue", false}, {NULL, "sync", false}, \
    {"without GIL", "~CPU", false}, {NULL, "~blocked", false}
// clang-format on

struct wh_table *wh_table_new(const struct wh_column *columns, size_t count);
/* Fills the next cell, row by row. */
void wh_table_cell(struct wh_table *table, enum wh_style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* These show 0 as a dash. */
void wh_table_duration(struct wh_table *table, enum wh_style style, uint64_t ns);
void wh_table_count(struct wh_table *table, uint64_t count);
/* These show a question mark unless it is known. */
void wh_table_duration_if(struct wh_table *table, bool known, uint64_t ns);
void wh_table_count_if(struct wh_table *table, bool known, uint64_t count);
/* A line under the row just filled. */
void wh_table_note(struct wh_table *table, const char *note);
/* Prints the table unless it has no rows, and frees it. */
void wh_table_print(struct wh_table *table, struct wh_text *text);
/* The same, but shortens nothing, however wide the table is. */
void wh_table_print_whole(struct wh_table *table, struct wh_text *text);

/* What the sections of a board are built with. */
#pragma once

#include "analysis/output/text.h"

#include <jansson.h>

struct wh_board_column {
    const char *title;
    bool is_text;
    int rank;
};

struct wh_board_section {
    const struct wh_report *report;
    bool with_details;
    json_t *json;
    json_t *cells, *values, *details; /* of the latest row; `details` is NULL if none are wanted */
    const struct wh_process *process; /* likewise */
};

/* With several processes, a column of pids follows these. */
void wh_section_begin(struct wh_board_section *section, const struct wh_board_column *columns,
                      size_t count, int sort);
/* Keeps the rows that come first by `sort`, and gives the JSON. */
json_t *wh_section_end(struct wh_board_section *section);

/* `name` and `process` tell it from the other rows. */
void wh_row_begin(struct wh_board_section *section, const struct wh_process *process,
                  const char *name, enum wh_style style);

/* These fill the next cell. Numbers show 0 as a dash, and are marked if they are estimates. */
void wh_cell_text(struct wh_board_section *section, const char *raw);
void wh_cell_count(struct wh_board_section *section, uint64_t count);
void wh_cell_duration(struct wh_board_section *section, uint64_t ns);
void wh_cell_share(struct wh_board_section *section, uint64_t part_ns, uint64_t all_ns);
void wh_cell_unknown(struct wh_board_section *section);
/* Two cells: the line that a person wants to see, and its function. */
void wh_cells_of_stack(struct wh_board_section *section, const struct wh_stack *stack);

void wh_detail(struct wh_board_section *section, enum wh_style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* A heading, and the frames under it. */
void wh_detail_stack(struct wh_board_section *section, const struct wh_stack *stack,
                     const char *format, ...) G_GNUC_PRINTF(3, 4);

json_t *wh_escaped_json(const char *raw);

json_t *wh_threads_section(struct wh_board_section *section);
json_t *wh_locks_section(struct wh_board_section *section);
json_t *wh_queues_section(struct wh_board_section *section);

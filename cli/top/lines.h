/* Lines of escaped text that fit a width: tables and paragraphs. */
#pragma once

#include "analysis/output/text.h"

#include <jansson.h>

struct wh_line {
    char *text;
    enum wh_style style;
    int row; /* of its section, or -1 */
    bool is_chosen;
};

/* Of struct wh_line. */
GArray *wh_lines_new(void);

/* Cuts off the end of what is too wide. */
void wh_add_line(GArray *lines, int width, struct wh_line like, const char *raw);

/* Breaks at spaces, and indents what follows a break. */
void wh_add_paragraph(GArray *lines, int width, struct wh_line like, const char *raw, int indent);

/* The heading, and then these json_t rows. `mark` follows the title of the column `sort`. */
void wh_add_table(GArray *lines, int width, const json_t *columns, const GPtrArray *rows, int sort,
                  const char *mark);

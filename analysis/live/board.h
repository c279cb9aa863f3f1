/*
 * All that `whoheld top` shows of a report, as JSON. Its text is escaped, and is not yet sorted or
 * fitted to a screen.
 *
 *   board:   {extent, command, estimated, notices: [text], sections: [section]}
 *   section: {columns: [column], sort, rows: [row], omitted, if_empty: {text, style}}
 *   column:  {title, is_text, rank}        where room is short, the lowest rank goes first
 *   row:     {key, style, cells: [text], values: [number], details: [{text, style}]}
 *
 * The first column's title names its section. The findings have no other, and each of their cells
 * is a paragraph. A key names the same thing on the next board.
 */
#pragma once

#include "analysis/analysis.h"

#include <jansson.h>

/* Details have stacks with whole source lines, and so are only for a terminal. */
json_t *wh_board_of(const struct wh_report *report, bool with_details);

/* Lays a view out. Each gives a new array of struct wh_line. */
#pragma once

#include "cli/top/lines.h"
#include "cli/top/view.h"

/* At most `height` lines. It scrolls the view so that the chosen row is among them. */
GArray *wh_frame_for_screen(struct wh_view *view, int width, int height);

/* For --batch: the first rows of every section. */
GArray *wh_frame_for_batch(const struct wh_view *view, int width);

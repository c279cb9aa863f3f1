/* The options by which the commands that read a trace choose a period of a recording. */
#pragma once

#include "analysis/model/window.h"

#include <glib.h>

/* Filled in as WH_WINDOW_OPTIONS are parsed. */
extern struct wh_window wh_window;

gboolean wh_window_parse(const char *option, const char *value, gpointer data, GError **error);

// clang-format off
#define WH_WINDOW_OPTIONS \
    {"from", 0, 0, G_OPTION_ARG_CALLBACK, wh_window_parse, \
     "Begin this long after the recording's start", "SECONDS"}, \
    {"to", 0, 0, G_OPTION_ARG_CALLBACK, wh_window_parse, \
     "End this long after the recording's start", "SECONDS"}
// clang-format on

/* The options of `run` that profile and time functions. */
#pragma once

#include <glib.h>

struct wh_profiling {
    gboolean calls;
    gboolean compare;
    GPtrArray *targets; /* char; or NULL */
};

extern struct wh_profiling wh_profiling;

gboolean wh_profiling_parse_target(const char *option, const char *value, gpointer data,
                                   GError **error);

/* Passes them on to the tracer. Takes the environment, and returns the new one. */
GStrv wh_profiling_environment(GStrv environment);

// clang-format off
#define WH_COMPARE_OPTION \
    {"compare", 0, 0, G_OPTION_ARG_NONE, &wh_profiling.compare, \
     "Show each timed function against the first", NULL}

#define WH_PROFILING_OPTIONS \
    {"calls", 0, 0, G_OPTION_ARG_NONE, &wh_profiling.calls, \
     "Count and time every call, for 'whoheld functions'", NULL}, \
    {"time", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, wh_profiling_parse_target, \
     "Time each call of this function; can be repeated", "MODULE:FUNCTION"}, \
    WH_COMPARE_OPTION
// clang-format on

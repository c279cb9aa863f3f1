/* The options by which `functions` and `export` choose a part of a recording. */
#pragma once

#include "analysis/profile/selection.h"

/* Filled in as WH_SELECTION_OPTIONS are parsed. */
extern struct wh_selection wh_selection;
extern gboolean wh_wants_native;

gboolean wh_selection_parse_states(const char *option, const char *value, gpointer data,
                                   GError **error);
gboolean wh_selection_parse_no_waits(const char *option, const char *value, gpointer data,
                                     GError **error);

/* For struct wh_command. */
void wh_selection_list_choices(const char *option, GArray *choices);

/* Whether any of the options was given. */
bool wh_selection_given(void);
/* Completes wh_selection. Returns what is wrong with it, or NULL. */
const char *wh_selection_finish(void);

/* The state with this name, in any letter case and with - for _; or WH_STATES. */
int wh_state_named(const char *name);

// clang-format off
#define WH_SELECTION_OPTIONS \
    {"thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &wh_selection.threads, \
     "Only this thread: a name, a pattern with *, or a tid (repeatable)", "NAME"}, \
    {"task", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &wh_selection.tasks, \
     "Only the tasks of this name, or a pattern with * (repeatable)", "NAME"}, \
    {"pid", 0, 0, G_OPTION_ARG_INT, &wh_selection.pid, "Only this process", "PID"}, \
    {"state", 0, 0, G_OPTION_ARG_CALLBACK, wh_selection_parse_states, \
     "Only time in these states: gil_held, gil_wait, lock_wait, queue_wait, sync_wait, " \
     "nogil_cpu, blocked", "STATE[,...]"}, \
    {"no-waits", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, wh_selection_parse_no_waits, \
     "Leave out waits for the GIL, locks, queues and other threads", NULL}, \
    {"caused", 0, 0, G_OPTION_ARG_NONE, &wh_selection.caused, \
     "Count the waiting that each stack caused in other threads", NULL}, \
    {"lines", 0, 0, G_OPTION_ARG_NONE, &wh_selection.by_line, \
     "Give each line a row of its own", NULL}, \
    {"sampled", 0, 0, G_OPTION_ARG_NONE, &wh_selection.sampled, \
     "Use samples even if every call was counted", NULL}, \
    {"native", 0, 0, G_OPTION_ARG_NONE, &wh_wants_native, \
     "Show C frames among the Python ones, from samples", NULL}
// clang-format on

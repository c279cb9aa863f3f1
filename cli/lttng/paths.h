/*
 * From LTTng 2.14, variables can move a daemon's sockets: LTTNG_RUNDIR those for commands, and
 * LTTNG_UST_CTL_PATH the one for processes, which look in LTTNG_UST_APP_PATH and nowhere else.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The usual place of the daemon of a user with this home, or of root's if it is NULL. */
char *wh_paths_usual_rundir(const char *home);

/*
 * Sets all three, for the daemon that a process with this environment talks to, or that one which
 * is started from here should, if it is NULL. False, with none set, for a daemon in a usual place.
 */
bool wh_paths_follow(char **environment);

/* For the daemon that a whoheld with this environment would have chosen. */
bool wh_paths_follow_alike(char **environment);

/* Unsets them. */
void wh_paths_forget(void);

/* Where the daemon takes commands, after wh_paths_follow was true. Otherwise NULL. */
const char *wh_paths_rundir(void);

/* Makes the folders, and checks that a daemon can be started in them. */
bool wh_paths_prepare(GError **error);

/* Fails if the daemon is not where processes look for it. */
bool wh_paths_check_listener(GError **error);

/* The first of the variables that is set though this LTTng is too old for it, or NULL. */
const char *wh_paths_ignored(void);

/* Where LTTng looks for the user's daemon in this environment, or NULL. */
const char *wh_paths_home_in(char **environment);

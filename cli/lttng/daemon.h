/*
 * Chooses the LTTng session daemon that all later calls go to: the system's for root and the
 * `tracing` group, or else the user's own, for which it sets LTTNG_HOME.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* True if one is running. `home` is where to look first; NULL for this process's own. */
bool wh_daemon_find(const char *home);

/* Finds one or starts one. It is left running, since other recordings may come to share it. */
bool wh_daemon_ensure(GError **error);

/* As wh_daemon_ensure, for the daemon that a running process with this environment talks to. */
bool wh_daemon_ensure_for(char **environment, GError **error);

/* Where LTTng looks for the user's daemon in this environment, or NULL. */
const char *wh_daemon_home_in(char **environment);

/* Is the chosen one still there? This does not wait for a busy one. */
bool wh_daemon_check(GError **error);

/* 0 if unknown. */
pid_t wh_daemon_pid(void);

/* Has it the fault that cli/consumerd/short_pause.c describes, and not that cure? */
bool wh_daemon_pauses_for_each_process(void);

bool wh_daemon_is_systems(void);

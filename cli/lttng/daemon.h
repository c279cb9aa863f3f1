/*
 * Chooses the LTTng session daemon that all later calls go to: the system's for root and the
 * `tracing` group, or else the user's own, for which it sets LTTNG_HOME. The variables of paths.h
 * come before both.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* True if one is running. It looks first where a process with this environment would. */
bool wh_daemon_find(char **environment);

/*
 * Finds one that works, or starts one, in place of one that is broken if need be. It is left
 * running, since other recordings may come to share it.
 */
bool wh_daemon_ensure(GError **error);

/* As wh_daemon_ensure, for the daemon that a running process with this environment talks to. */
bool wh_daemon_ensure_for(char **environment, GError **error);

/*
 * A daemon can abort if a process ends just as a session starts. A whoheld that starts one, or ends
 * a process of its own, first waits a little for any other. Close the result to end the turn.
 */
int wh_daemon_take_turn(void);

/* Sentences on a broken daemon that was replaced or passed over; NULL if there was none. */
const char *wh_daemon_remark(void);

/* Are the chosen one and its consumer still there? This does not wait for a busy one. */
bool wh_daemon_check(GError **error);

/* Does its limit on descriptors keep it from taking in a process now? */
bool wh_daemon_lacks_descriptors(void);

/* Sentences on that limit, if it is so low that a large program would reach it. Otherwise NULL. */
const char *wh_daemon_low_limit(void);

/* Where the chosen one keeps its sockets and its pid. */
char *wh_daemon_folder(void);

/* 0 if unknown. */
pid_t wh_daemon_pid(void);

/* Has it the fault that cli/consumerd/short_pause.c describes, and not that cure? */
bool wh_daemon_pauses_for_each_process(void);

bool wh_daemon_is_systems(void);

/* Starts and ends the LTTng session daemon. */
#pragma once

#include "outside/proc.h"

/* Starts lttng-sessiond, detached, and waits until it is ready. */
bool wh_launch_daemon(GError **error);

/* Was it started so? */
bool wh_launch_was_ours(pid_t daemon);

/* Has the installed LTTng the fault that cli/consumerd/short_pause.c describes? */
bool wh_launch_needs_short_pause(void);

/* Asks first, so that it writes out what it can, and waits until it is gone. */
bool wh_launch_end_daemon(const struct wh_proc *daemon);

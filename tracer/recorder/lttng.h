/*
 * Loads LTTng-UST where the program cannot disturb it, nor it the program: the recorder's thread
 * has a descriptor table of its own, which LTTng's threads inherit.
 */
#pragma once

#include "probes/provider.h"

/* On the recorder's thread. In a forked child, registers the new process. NULL on failure. */
const struct wh_provider *wh_lttng_start(void);
/* Makes the wake-up calls that the program's own tracepoints could not. */
void wh_lttng_pass_wakeups(void);

/* Bracket a fork, so that the child's copy of LTTng is in one piece. The second runs in both. */
void wh_lttng_lock(void);
void wh_lttng_unlock(bool in_child);

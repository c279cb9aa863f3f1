/*
 * Loads LTTng-UST where the program cannot disturb it, nor it the program: the recorder's thread
 * has a descriptor table of its own, which LTTng's threads inherit.
 */
#pragma once

#include "probes/provider.h"

#include <pthread.h>

/*
 * On the recorder's thread. In a forked child, or after the tracer's threads have left, it
 * registers the process anew. On failure it returns NULL, and the threads have met an obstacle.
 */
const struct wh_provider *wh_lttng_start(void);
/* For a pthread_create on one of the tracer's threads. */
int wh_lttng_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument);
/* Makes the wake-up calls that the program's own tracepoints could not. */
void wh_lttng_pass_wakeups(void);
/* The process's user ids may no longer name the users of /dev/shm. */
void wh_lttng_note_namespace(void);

/* Bracket a fork, so that the child's copy of LTTng is in one piece. The second runs in both. */
void wh_lttng_lock(void);
void wh_lttng_unlock(bool in_child);

/* The GIL as libc sees it: a flag behind two mutexes and two condition variables. */
#pragma once

#include "tracer/state/gil.h"

/* For every mutex and condition variable that is initialised. */
void wh_gil_part_made(const void *part, const void *caller);

/* A signal on the switch condition is a take, and one on the other a drop. */
void wh_gil_signalled(struct wh_gil *gil, const pthread_cond_t *cond);
/* Tries the short way for a part of the main GIL. Returns false if it has done nothing. */
bool wh_gil_signalled_simply(const pthread_cond_t *cond);
int wh_gil_timedwait(struct wh_gil *gil, pthread_cond_t *cond, pthread_mutex_t *mutex,
                     const struct timespec *until);
/* One of the GIL's mutexes was unlocked while the patch is still due. */
void wh_gil_left(const struct wh_gil *gil, const pthread_mutex_t *mutex);

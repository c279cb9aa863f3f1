/* The recorder's thread and those that it starts, LTTng's among them. The program sees none. */
#pragma once

#include "probes/events.h"
#include "tracer/base/common.h"

#include <pthread.h>

extern __thread bool wh_is_own_thread;

/* Returns false if glibc cannot be made to leave them out of its count. */
bool wh_own_threads_prepare(void);
/* One that `heeds` ends soon after there is an obstacle. */
int wh_own_thread_create(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument, bool heeds);
unsigned wh_own_thread_count(void);

/* Why they must all end. The first that is given stays, until they start again. */
enum wh_obstacle wh_own_threads_obstacle(void);
void wh_own_threads_meet(enum wh_obstacle obstacle);
/* Sleeps, but not past an obstacle. */
void wh_own_thread_sleep(uint64_t ns);
/* Returns whether those that heed, but for the caller, are gone even from the kernel's lists. */
bool wh_own_threads_are_gone(void);
/* Forgets the obstacle, before a new start. */
void wh_own_threads_begin(void);

/* At exit, which may have begun because the last of the program's threads ended. */
void wh_own_threads_let_end(void);
/* In a forked child, where there are none. */
void wh_own_threads_reset(void);

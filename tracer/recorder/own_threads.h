/* The recorder's thread and those that it starts, LTTng's among them. The program sees none. */
#pragma once

#include "tracer/base/common.h"

#include <pthread.h>

extern __thread bool wh_is_own_thread;

int wh_own_thread_create(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument);
unsigned wh_own_thread_count(void);
/* At exit, which may have begun because the last of the program's threads ended. */
void wh_own_threads_let_end(void);
/* In a forked child, where there are none. */
void wh_own_threads_reset(void);

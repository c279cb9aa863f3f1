/* glibc's once flag, by whatever name it goes. */
#pragma once

#include <pthread.h>

int wh_once(pthread_once_t *flag, void (*routine)(void), const void *caller);

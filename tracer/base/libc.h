/* The functions that the hooks stand in front of. */
#pragma once

#include "tracer/base/common.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

// clang-format off
#define WH_HOOKED(X) \
    X(pthread_mutex_init) X(pthread_mutex_destroy) X(pthread_mutex_lock) X(pthread_mutex_trylock) \
    X(pthread_mutex_timedlock) X(pthread_mutex_clocklock) X(pthread_mutex_unlock) \
    X(pthread_rwlock_init) X(pthread_rwlock_destroy) X(pthread_rwlock_unlock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) \
    X(pthread_rwlock_clockwrlock) \
    X(pthread_cond_init) X(pthread_cond_destroy) X(pthread_cond_signal) X(pthread_cond_broadcast) \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) \
    X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(sem_post) X(sched_yield) \
    X(pthread_create) X(pthread_join) X(fopen) X(fopen64) \
    X(_exit) X(execve) X(execv) X(execvp) X(execvpe) X(fexecve)
// clang-format on

#define WH_NEXT_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
struct wh_libc {
    WH_HOOKED(WH_NEXT_MEMBER)
};

extern struct wh_libc wh_libc;

void wh_libc_resolve(void);

/* Other libraries' constructors can call a hook before the tracer's own has run. */
#define WH_REAL(name) (WH_LIKELY(wh_libc.name) ? wh_libc.name : (wh_libc_resolve(), wh_libc.name))

#define WH_CALLER() __builtin_return_address(0)

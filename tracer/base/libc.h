/* The functions that the hooks stand in front of. */
#pragma once

#include "tracer/base/common.h"

#include <grp.h>
#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

/* glibc has it, and no header for it. */
int capset(struct __user_cap_header_struct *header, const struct __user_cap_data_struct *sets);
/* What _FORTIFY_SOURCE makes of poll() and ppoll(). */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-redundant-declaration)
int __poll_chk(struct pollfd *list, nfds_t count, int timeout, size_t size);
int __ppoll_chk(struct pollfd *list, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-redundant-declaration)

// clang-format off
#define WH_HOOKED(X) \
    X(pthread_mutex_init) X(pthread_mutex_destroy) X(pthread_mutex_lock) X(pthread_mutex_trylock) \
    X(pthread_mutex_timedlock) X(pthread_mutex_clocklock) X(pthread_mutex_unlock) \
    X(pthread_rwlock_init) X(pthread_rwlock_destroy) X(pthread_rwlock_unlock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_clockrdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) \
    X(pthread_rwlock_clockwrlock) X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) \
    X(pthread_cond_init) X(pthread_cond_destroy) X(pthread_cond_signal) X(pthread_cond_broadcast) \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) \
    X(sem_wait) X(sem_timedwait) X(sem_clockwait) X(sem_post) X(sched_yield) \
    X(pthread_create) X(pthread_join) X(pthread_once) X(fopen) X(fopen64) \
    X(flock) X(fcntl) X(lockf) X(close) X(accept) X(accept4) \
    X(usleep) X(sleep) X(nanosleep) X(clock_nanosleep) X(select) \
    X(pselect) X(poll) X(ppoll) X(__poll_chk) X(__ppoll_chk) \
    X(epoll_wait) X(epoll_pwait) X(epoll_pwait2) \
    WH_ON_PROCESS(X)

/* Those by which a program acts on its own process. */
#define WH_ON_PROCESS(X) \
    X(_exit) X(execve) X(execv) X(execvp) X(execvpe) X(execl) X(execle) X(execlp) X(fexecve) \
    X(execveat) X(posix_spawn) X(posix_spawnp) \
    X(setuid) X(seteuid) X(setreuid) X(setresuid) X(setgid) X(setegid) X(setregid) X(setresgid) \
    X(setgroups) X(initgroups) X(capset) X(prctl) X(unshare) X(setns) X(syscall) \
    X(getrlimit) X(getrlimit64) X(setrlimit) X(setrlimit64) X(prlimit) X(prlimit64)
// clang-format on

#define WH_NEXT_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
struct wh_libc {
    WH_HOOKED(WH_NEXT_MEMBER)
};

extern struct wh_libc wh_libc;

void wh_libc_resolve(void);
/* libc's own dlsym(), so that the tracer sets off no library that wraps it. */
void *wh_symbol(void *library, const char *name);
/* One of glibc's own variables and its size, or NULL. */
void *wh_glibc_private(const char *name, size_t *size);

/* Other libraries' constructors can call a hook before the tracer's own has run. */
#define WH_REAL(name) (WH_LIKELY(wh_libc.name) ? wh_libc.name : (wh_libc_resolve(), wh_libc.name))

#define WH_CALLER() __builtin_return_address(0)

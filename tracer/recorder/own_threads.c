#include "tracer/recorder/own_threads.h"

#include "tracer/base/guard.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/process.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

__thread bool wh_is_own_thread;

static unsigned count;

/*
 * glibc ends a process when this count of its threads reaches 0, as when a child forked from a
 * thread comes to that thread's end. The tracer's threads must not keep it alive.
 */
static unsigned *threads_to_outlive;

struct start {
    void *(*routine)(void *);
    void *argument;
};

static void count_thread(int change)
{
    WH_ADD(count, change);
    if (threads_to_outlive)
        WH_ADD(*threads_to_outlive, -change);
}

static void leave(void *unused)
{
    (void)unused;
    count_thread(-1);
}

static void *run(void *allocated)
{
    wh_is_own_thread = wh_busy = true;
    count_thread(1);
    /* LTTng names a trace by this, the pid and the second, and an exec must not overwrite one. */
    char name[16];
    (void)snprintf(name, sizeof name, "whoheld%04x", wh_process.origin.process & 0xffff);
    prctl(PR_SET_NAME, name);
    struct start start = *(struct start *)allocated;
    free(allocated);
    void *result;
    pthread_cleanup_push(leave, NULL);
    result = start.routine(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

int wh_own_thread_create(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    if (!threads_to_outlive)
        threads_to_outlive = dlvsym(RTLD_DEFAULT, "__nptl_nthreads", "GLIBC_PRIVATE");
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct start){routine, argument};

    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int status = wh_libc.pthread_create(handle, attributes, run, start);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (status != 0)
        free(start);
    return status;
}

unsigned wh_own_thread_count(void)
{
    return WH_LOAD(count);
}

void wh_own_threads_let_end(void)
{
    /* Or one that ends now would be the last, and call exit() again. */
    if (threads_to_outlive)
        WH_ADD(*threads_to_outlive, 1);
}

void wh_own_threads_reset(void)
{
    count = 0;
}

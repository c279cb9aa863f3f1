#include "tracer/recorder/own_threads.h"

#include "tracer/base/futex.h"
#include "tracer/base/guard.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/process.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 16,
    MOST_THREADS_OF_LINUX = 1 << 22,
    /* The default follows ulimit -s, which some set to gigabytes. */
    STACK_SIZE = 2 << 20,
    LARGEST_STACK_SIZE = 32 << 20,
};

__thread bool wh_is_own_thread;

static struct own_thread {
    bool is_taken;
    bool heeds;
    pid_t tid; /* 0 until it runs */
    void *(*routine)(void *);
    void *argument;
} threads[MOST_THREADS];

static unsigned count;
static uint32_t obstacle;
static uint32_t starts;

/*
 * glibc ends a process when this count of its threads reaches 0, as when a child forked from a
 * thread comes to that thread's end. The tracer's threads must not keep it alive.
 */
static unsigned *threads_to_outlive;

bool wh_own_threads_prepare(void)
{
    size_t size;
    unsigned *found = wh_glibc_private("__nptl_nthreads", &size);
    if (!found || size != sizeof *found || WH_LOAD(*found) - 1 >= MOST_THREADS_OF_LINUX)
        return false;
    threads_to_outlive = found;
    return true;
}

static void count_thread(int change)
{
    WH_ADD(count, change);
    WH_ADD(*threads_to_outlive, -change);
}

static void leave(void *record)
{
    struct own_thread *self = record;
    count_thread(-1);
    if (!self->heeds)
        WH_STORE(self->is_taken, false);
}

static void *run(void *record)
{
    struct own_thread *self = record;
    wh_is_own_thread = wh_busy = true;
    WH_STORE(self->tid, gettid());
    count_thread(1);
    /* LTTng names a trace by this, the pid and the second. No new start may overwrite one. */
    char name[16];
    (void)snprintf(name, sizeof name, starts > 1 ? "whoheld%04x.%u" : "whoheld%04x",
                   wh_process.origin.process & 0xffff, starts & 0xff);
    prctl(PR_SET_NAME, name);
    /* The address space that malloc takes for a thread is measured as the tracer starts. */
    void *volatile first = malloc(1);
    free(first);
    void *result;
    pthread_cleanup_push(leave, self);
    result = self->routine(self->argument);
    pthread_cleanup_pop(true);
    return result;
}

static int create(pthread_t *handle, const pthread_attr_t *attributes, struct own_thread *thread)
{
    if (!thread->heeds)
        return wh_libc.pthread_create(handle, attributes, run, thread);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setdetachstate(&small, PTHREAD_CREATE_DETACHED);
    int status = EINVAL; /* as when the process's thread-local storage does not fit */
    for (size_t size = STACK_SIZE; status == EINVAL && size <= LARGEST_STACK_SIZE; size *= 4) {
        pthread_attr_setstacksize(&small, size);
        status = wh_libc.pthread_create(handle, &small, run, thread);
    }
    pthread_attr_destroy(&small);
    return status;
}

int wh_own_thread_create(pthread_t *handle, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument, bool heeds)
{
    struct own_thread *thread = threads;
    while (WH_SWAP(thread->is_taken, true))
        if (++thread == threads + MOST_THREADS)
            return EAGAIN;
    thread->tid = 0;
    thread->routine = routine;
    thread->argument = argument;
    WH_STORE(thread->heeds, heeds);

    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int status = create(handle, attributes, thread);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (status != 0) {
        WH_STORE(thread->heeds, false);
        WH_STORE(thread->is_taken, false);
    }
    return status;
}

unsigned wh_own_thread_count(void)
{
    return WH_LOAD(count);
}

enum wh_obstacle wh_own_threads_obstacle(void)
{
    return WH_LOAD(obstacle);
}

void wh_own_threads_meet(enum wh_obstacle met)
{
    if (WH_REPLACE(obstacle, &(uint32_t){WH_OBSTACLE_NONE}, met))
        wh_wake_all(&obstacle);
}

void wh_own_thread_sleep(uint64_t ns)
{
    wh_wait_while(&obstacle, WH_OBSTACLE_NONE, ns);
}

bool wh_own_threads_are_gone(void)
{
    WH_KEEP_ERRNO;
    for (struct own_thread *thread = threads; thread < threads + MOST_THREADS; thread++) {
        pid_t tid = WH_LOAD(thread->tid);
        if (WH_LOAD(thread->heeds) && tid != gettid() && (!tid || tgkill(getpid(), tid, 0) == 0))
            return false;
    }
    /* This waits for the lock under which the kernel takes a thread off its process's list. */
    kill(0, 0);
    return true;
}

void wh_own_threads_begin(void)
{
    for (struct own_thread *thread = threads; thread < threads + MOST_THREADS; thread++)
        if (thread->heeds)
            *thread = (struct own_thread){0};
    starts++;
    WH_STORE(obstacle, WH_OBSTACLE_NONE);
}

void wh_own_threads_let_end(void)
{
    /* Or one that ends now would be the last, and call exit() again. */
    WH_ADD(*threads_to_outlive, 1);
}

void wh_own_threads_reset(void)
{
    count = starts = 0;
    memset(threads, 0, sizeof threads);
}

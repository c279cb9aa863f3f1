/* Uses of pthread's mutexes and conditions that libc allows, and that few programs make. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sigjmp_buf way_out;
static volatile sig_atomic_t holds_mutex;

static void jump(int signal)
{
    siglongjmp(way_out, signal);
}

__attribute__((noinline)) static void overwrite_stack(void)
{
    volatile char bytes[8192];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 1;
}

static void *wait_until_signalled(void *unused)
{
    if (!sigsetjmp(way_out, 1)) {
        pthread_mutex_lock(&mutex);
        holds_mutex = 1;
        for (;;)
            pthread_cond_wait(&never, &mutex);
    }
    overwrite_stack();
    pthread_exit(unused);
}

void jump_out_of_a_wait(void)
{
    pthread_t thread;
    (void)signal(SIGUSR1, jump);
    pthread_create(&thread, NULL, wait_until_signalled, NULL);
    while (!holds_mutex)
        usleep(1000);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    usleep(50000);
    pthread_kill(thread, SIGUSR1);
    pthread_join(thread, NULL);
}

/* The wait lets go of only one of the two levels, so the mutex is held throughout the sleep. */
void reenter_a_robust_mutex(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&mutex, &attributes);
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&never, &mutex, &(struct timespec){0});
    pthread_mutex_unlock(&mutex);
    usleep(100000);
    pthread_mutex_unlock(&mutex);
}

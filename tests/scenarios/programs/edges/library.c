/* Native locks for native.py. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

static const struct timespec LONG_AGO;

/* Laid out, made and used just as CPython's GIL is. Where that has its holder, this has 42. */
long use_gil_lookalike(void)
{
    static struct {
        long counts[4];
        pthread_cond_t filled;
        pthread_mutex_t mutex;
        pthread_cond_t emptied;
        pthread_mutex_t other_mutex;
    } channel = {.counts = {1, 42}};
    pthread_mutex_init(&channel.mutex, NULL);
    pthread_mutex_init(&channel.other_mutex, NULL);
    pthread_cond_init(&channel.filled, NULL);
    pthread_cond_init(&channel.emptied, NULL);

    pthread_mutex_lock(&channel.mutex);
    pthread_cond_timedwait(&channel.filled, &channel.mutex, &LONG_AGO);
    pthread_mutex_unlock(&channel.mutex);
    pthread_cond_signal(&channel.emptied);
    return channel.counts[1];
}

static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

void lock_to_read(void)
{
    pthread_rwlock_rdlock(&table);
}

void lock_to_write(void)
{
    pthread_rwlock_wrlock(&table);
}

void unlock(void)
{
    pthread_rwlock_unlock(&table);
}

static pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool stopped;

/* If another thread has the mutex, each round is a wait. */
void lock_until_stopped(void)
{
    while (!stopped)
        if (pthread_mutex_timedlock(&busy, &LONG_AGO) == 0)
            pthread_mutex_unlock(&busy);
}

void keep_locked(void)
{
    pthread_mutex_lock(&busy);
}

void stop(void)
{
    stopped = true;
}

/* So many in turn that some have the hash of any lock in use. */
static void lock_briefly(int number)
{
    enum {
        MUTEXES = 256,
        EACH_TIME = 96,
    };
    static pthread_mutex_t mutexes[MUTEXES];
    static unsigned turn;
    (void)number;
    for (int i = 0; i < EACH_TIME; i++) {
        pthread_mutex_t *mutex = &mutexes[turn++ % MUTEXES];
        pthread_mutex_lock(mutex);
        pthread_mutex_unlock(mutex);
    }
}

/* 0 stops it. */
void lock_on_signals(unsigned interval_us)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = lock_briefly}, NULL);
    ualarm(interval_us, interval_us);
}

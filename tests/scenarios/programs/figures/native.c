/* A native library with pthread locks, which native.py drives step by step. */
#include <errno.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t gate_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t count_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t signal_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never_signalled = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlocks[2] = {PTHREAD_RWLOCK_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER};

static struct timespec deadline_in(long ms)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long ns = time.tv_nsec + ms * 1000000;
    return (struct timespec){time.tv_sec + ns / 1000000000, ns % 1000000000};
}

void lock_table(void)
{
    pthread_mutex_lock(&table_mutex);
}

void unlock_table(void)
{
    pthread_mutex_unlock(&table_mutex);
}

/* Waits for ever if `ms` is negative, and only tries if it is 0. */
int lock_gate(long ms)
{
    if (ms <= 0)
        return ms ? pthread_mutex_lock(&gate_mutex) : pthread_mutex_trylock(&gate_mutex);
    struct timespec deadline = deadline_in(ms);
    return pthread_mutex_timedlock(&gate_mutex, &deadline);
}

void unlock_gate(void)
{
    pthread_mutex_unlock(&gate_mutex);
}

void lock_to_read(int which)
{
    pthread_rwlock_rdlock(&rwlocks[which]);
}

void lock_to_write(int which)
{
    pthread_rwlock_wrlock(&rwlocks[which]);
}

void unlock_rwlock(int which)
{
    pthread_rwlock_unlock(&rwlocks[which]);
}

void wait_on_condition(long ms)
{
    struct timespec deadline = deadline_in(ms);
    pthread_mutex_lock(&signal_mutex);
    while (pthread_cond_timedwait(&never_signalled, &signal_mutex, &deadline) != ETIMEDOUT)
        continue;
    pthread_mutex_unlock(&signal_mutex);
}

void count(long times)
{
    for (long i = 0; i < times; i++) {
        pthread_mutex_lock(&count_mutex);
        pthread_mutex_unlock(&count_mutex);
    }
}

void reuse_one_address(long times)
{
    for (long i = 0; i < times; i++) {
        pthread_mutex_t mutex;
        pthread_mutex_init(&mutex, NULL);
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
        pthread_mutex_destroy(&mutex);
    }
}

static long cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

void compute(long ms)
{
    long end = cpu_ns() + ms * 1000000;
    while (cpu_ns() < end)
        continue;
}

static void *name_itself_and_count(void *times)
{
    pthread_setname_np(pthread_self(), "native-counter");
    count(*(long *)times);
    return NULL;
}

void count_in_native_thread(long times)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, name_itself_and_count, &times) == 0)
        pthread_join(thread, NULL);
}

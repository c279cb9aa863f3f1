/* Tight loops round the libc functions that the tracer stands in front of. */
#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

void loop_mutex(long count)
{
    while (count--) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

void loop_mutex_nested(long count)
{
    while (count--) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_lock(&inner);
        pthread_mutex_unlock(&inner);
        pthread_mutex_unlock(&mutex);
    }
}

void loop_trylock(long count)
{
    while (count--)
        if (pthread_mutex_trylock(&mutex) == 0)
            pthread_mutex_unlock(&mutex);
}

void loop_mutex_new(long count)
{
    while (count--) {
        pthread_mutex_t fresh;
        pthread_mutex_init(&fresh, NULL);
        pthread_mutex_lock(&fresh);
        pthread_mutex_unlock(&fresh);
        pthread_mutex_destroy(&fresh);
    }
}

void loop_rwlock_read(long count)
{
    while (count--) {
        pthread_rwlock_rdlock(&rwlock);
        pthread_rwlock_unlock(&rwlock);
    }
}

void loop_rwlock_write(long count)
{
    while (count--) {
        pthread_rwlock_wrlock(&rwlock);
        pthread_rwlock_unlock(&rwlock);
    }
}

void loop_cond_signal(long count)
{
    while (count--)
        pthread_cond_signal(&cond);
}

void loop_cond_wait(long count)
{
    const struct timespec long_ago = {.tv_sec = -1};
    pthread_mutex_lock(&mutex);
    while (count--)
        pthread_cond_timedwait(&cond, &mutex, &long_ago);
    pthread_mutex_unlock(&mutex);
}

void loop_sem(long count)
{
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    while (count--) {
        sem_post(&semaphore);
        sem_wait(&semaphore);
    }
    sem_destroy(&semaphore);
}

/* Called with the GIL, and with the interpreter's two functions. */
void loop_gil(long count, void *(*drop)(void), void (*take)(void *))
{
    while (count--)
        take(drop());
}

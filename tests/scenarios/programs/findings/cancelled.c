/* A thread is cancelled in pthread_cond_wait, and its cleanup handler sleeps with the mutex. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t step;

static void clean_up(void *unused)
{
    (void)unused;
    sem_post(&step);
    usleep(400000);
    pthread_mutex_unlock(&mutex);
}

static void *wait_for_ever(void *unused)
{
    pthread_setname_np(pthread_self(), "holder");
    pthread_mutex_lock(&mutex);
    sem_post(&step);
    pthread_cleanup_push(clean_up, NULL);
    for (;;)
        pthread_cond_wait(&never, &mutex);
    pthread_cleanup_pop(1);
    return unused;
}

void wait_behind_cancelled_thread(void)
{
    pthread_t thread;
    sem_init(&step, 0, 0);
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    sem_wait(&step);
    pthread_cancel(thread);
    sem_wait(&step);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

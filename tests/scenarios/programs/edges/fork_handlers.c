/* Like an allocator, takes all its mutexes before a fork and makes them anew in the child. */
#include <pthread.h>

enum {
    ARENAS = 512
};

static pthread_mutex_t arenas[ARENAS];

static void lock_all(void)
{
    for (int i = 0; i < ARENAS; i++)
        pthread_mutex_lock(&arenas[i]);
}

static void unlock_all(void)
{
    for (int i = 0; i < ARENAS; i++)
        pthread_mutex_unlock(&arenas[i]);
}

static void renew_all(void)
{
    for (int i = 0; i < ARENAS; i++)
        pthread_mutex_init(&arenas[i], NULL);
}

__attribute__((constructor)) static void install(void)
{
    pthread_atfork(lock_all, unlock_all, renew_all);
}

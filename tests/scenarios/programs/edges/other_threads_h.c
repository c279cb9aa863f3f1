/* A library with C11's names, whose results differ from glibc's: 1 is success. */
#include <pthread.h>

int mtx_lock(pthread_mutex_t *mutex)
{
    return pthread_mutex_lock(mutex) == 0;
}

int mtx_trylock(pthread_mutex_t *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

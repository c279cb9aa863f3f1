#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t vault = PTHREAD_MUTEX_INITIALIZER;

void hold_vault(unsigned microseconds)
{
    pthread_mutex_lock(&vault);
    usleep(microseconds);
    pthread_mutex_unlock(&vault);
}

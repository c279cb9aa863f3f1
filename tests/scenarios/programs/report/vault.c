#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t vault = PTHREAD_MUTEX_INITIALIZER;

/* Named as a C++ compiler would name it. */
void hold(unsigned microseconds) __asm__("_ZN5Vault4holdEj");

void hold(unsigned microseconds)
{
    pthread_mutex_lock(&vault);
    usleep(microseconds);
    pthread_mutex_unlock(&vault);
}

/* A library whose functions compute, sleep, wait and call back, each under a name of its own. */
#include <poll.h>
#include <pthread.h>
#include <time.h>

#define APART __attribute__((noipa)) // NOLINT(clang-diagnostic-unknown-attributes): for gcc

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long sink;

static long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

APART static void mix_rounds(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink += i;
}

APART void grind(long ms)
{
    for (long end = cpu_ms() + ms; cpu_ms() < end;)
        mix_rounds(200000);
}

APART void brief_left(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink += i;
}

APART void brief_right(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink ^= i;
}

/* Returns how many of its sleeps were cut short. */
APART int grind_and_doze(long times)
{
    int interrupted = 0;
    while (times--) {
        mix_rounds(100000);
        interrupted += poll(NULL, 0, 1) != 0;
    }
    return interrupted;
}

APART void rebuild_table(long ms)
{
    pthread_mutex_lock(&table_lock);
    grind(ms);
    pthread_mutex_unlock(&table_lock);
}

APART void read_table(void)
{
    pthread_mutex_lock(&table_lock);
    sink++;
    pthread_mutex_unlock(&table_lock);
}

APART void visit(void (*callback)(void))
{
    callback();
    sink++;
}

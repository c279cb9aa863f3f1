#include "tracer/base/futex.h"

#include "tracer/base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

WH_OUT_OF_LINE bool wh_wait_while(uint32_t *word, uint32_t value, uint64_t patience_ns)
{
    WH_KEEP_ERRNO;
    bool is_timed = patience_ns != WH_NEVER;
    struct timespec deadline = is_timed ? wh_deadline_after(patience_ns) : (struct timespec){0};
    while (WH_LOAD(*word) == value)
        if (syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, is_timed ? &deadline : NULL,
                    NULL, FUTEX_BITSET_MATCH_ANY) != 0 &&
            errno != EINTR && errno != EAGAIN && is_timed)
            return false;
    return true;
}

WH_OUT_OF_LINE void wh_wake_all(uint32_t *word)
{
    WH_KEEP_ERRNO;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void wh_pause(uint64_t ns)
{
    wh_wait_while(&(uint32_t){0}, 0, ns);
}

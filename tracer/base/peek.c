#include "tracer/base/peek.h"

#include <sys/uio.h>
#include <unistd.h>

static pid_t own_pid;

void wh_peek_start(bool allowed)
{
    WH_STORE(own_pid, allowed ? getpid() : 0);
    pid_t copy;
    wh_peek(&own_pid, &copy, sizeof copy);
}

bool wh_peek_works(void)
{
    return WH_LOAD(own_pid) != 0;
}

bool wh_peek(const void *address, void *copy, size_t size)
{
    WH_KEEP_ERRNO;
    pid_t pid = WH_LOAD(own_pid);
    if (!pid)
        return false;
    struct iovec to = {copy, size};
    struct iovec from = {(void *)address, size};
    ssize_t copied = process_vm_readv(pid, &to, 1, &from, 1, 0);
    if (copied < 0 && errno != EFAULT && errno != ENOMEM)
        WH_STORE(own_pid, 0);
    return copied == (ssize_t)size;
}

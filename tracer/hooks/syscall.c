/* syscall(), by which programs and libraries make the calls that libc has no function for. */
#include "tracer/base/futex.h"
#include "tracer/base/image.h"
#include "tracer/base/libc.h"
#include "tracer/base/map.h"
#include "tracer/hooks/confine.h"
#include "tracer/hooks/exit.h"
#include "tracer/hooks/futex.h"
#include "tracer/hooks/limits.h"
#include "tracer/hooks/poll.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/own_threads.h"
#include "tracer/recorder/recorder.h"

#include <linux/membarrier.h>
#include <stdarg.h>
#include <sys/syscall.h>

static long make(const struct wh_system_call *call)
{
    const long *with = call->arguments;
    return WH_REAL(syscall)(call->number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

static long pretend_to_lack(void)
{
    errno = ENOSYS;
    return -1;
}

/* liburcu asks for it as it loads, in every process that has the preload, and can do without. */
WH_COLD static long make_barrier(const struct wh_system_call *call, const void *caller)
{
    struct wh_image urcu = wh_image_of(urcu_bp_read_lock);
    if ((int)call->arguments[0] == MEMBARRIER_CMD_QUERY &&
        (wh_is_own_thread || wh_image_has(&urcu, caller)) && wh_seccomp_is_on())
        return pretend_to_lack();
    long result = make(call);
    if (result >= 0 || !wh_is_own_thread || (int)call->arguments[0] == MEMBARRIER_CMD_QUERY)
        return result;
    /* A filter came unseen, and liburcu would abort. No store takes this long to be seen. */
    wh_own_threads_meet(WH_OBSTACLE_SECCOMP);
    wh_pause(WH_MILLISECOND);
    return 0;
}

static long exchange_limit(const struct wh_system_call *call, long process, long resource,
                           long wanted, long old)
{
    int result;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): system calls take pointers as integers
    void *limits[] = {(void *)wanted, (void *)old};
    return wh_takes_over_limit((pid_t)process, (int)resource, limits[0], limits[1], &result)
               ? result
               : make(call);
}

WH_EXPORT long syscall(long number, ...)
{
    struct wh_system_call call = {.number = number, .make = make};
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < WH_LENGTH(call.arguments); i++)
        call.arguments[i] = va_arg(rest, long);
    va_end(rest);
    const long *with = call.arguments;
    switch (number) {
    case SYS_futex:
        return wh_futex(&call, WH_CALLER());
    case SYS_prlimit64:
        return exchange_limit(&call, with[0], with[1], with[2], with[3]);
    case SYS_setrlimit:
        return exchange_limit(&call, 0, with[0], with[1], 0);
    case SYS_getrlimit:
        return exchange_limit(&call, 0, with[0], 0, with[1]);
    case SYS_membarrier:
        return make_barrier(&call, WH_CALLER());
    case SYS_get_mempolicy:
    case SYS_set_mempolicy: /* LTTng needs neither, and hardened services forbid them */
        return wh_is_own_thread && wh_seccomp_is_on() ? pretend_to_lack() : make(&call);
    case SYS_exit_group:
        wh_recorder_finish(WH_REASON_EXIT);
        return make(&call);
    case SYS_execve:
    case SYS_execveat:
        wh_before_exec();
        return wh_after_exec((int)make(&call));
    case SYS_seccomp:
    case SYS_prctl:
    case SYS_landlock_restrict_self:
    case SYS_unshare:
    case SYS_setns:
    case SYS_capset:
    case SYS_setuid:
    case SYS_setreuid:
    case SYS_setresuid:
        return wh_confine(&call);
    default:
        return wh_poll_by_number(&call, WH_CALLER());
    }
}

#include "tracer/hooks/confine.h"

#include "tracer/base/libc.h"
#include "tracer/base/peek.h"
#include "tracer/recorder/aside.h"
#include "tracer/recorder/confinement/identity.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/lttng.h"
#include "tracer/recorder/recorder.h"

#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/syscall.h>

/* `filter` is NULL for a restriction that leaves the tracer nothing. */
static long restrict_calls(const struct wh_system_call *call, const struct sock_fprog *filter)
{
    struct wh_aside aside = wh_step_aside(WH_OBSTACLE_SECCOMP);
    bool peeked = wh_peek_works();
    wh_peek_start(false);
    long result = call->make(call);
    WH_KEEP_ERRNO;
    if (result >= 0)
        wh_seccomp_note(filter);
    wh_peek_start(peeked && wh_seccomp_allows(WH_CALLS_TO_PEEK | WH_CALLS_TO_RECORD));
    aside.may_return &= wh_seccomp_allows(WH_CALLS_TO_RECORD);
    wh_step_back(aside);
    return result;
}

static long set_seccomp_mode(const struct wh_system_call *call, bool is_strict)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): system calls take pointers as integers
    const struct sock_fprog *filter = (const void *)call->arguments[2];
    /* Libraries find out what the kernel has by calls that cannot succeed. */
    if (is_strict ? call->number == SYS_seccomp && (int)call->arguments[1] : !filter)
        return call->make(call);
    return restrict_calls(call, is_strict ? NULL : filter);
}

/* New threads take on what the calling one has given up, so that none is a way round that. */
static void follow(void)
{
    wh_step_back(wh_step_aside(WH_OBSTACLE_IDENTITY));
}

/* Some namespaces are only for a process with one thread. */
static long enter_namespace(const struct wh_system_call *call)
{
    int error = errno;
    long result = call->make(call);
    bool is_of_time = errno == EUSERS;
    if (result == 0 || !(errno == EINVAL || is_of_time))
        return result;
    struct wh_aside aside = wh_step_aside(WH_OBSTACLE_NAMESPACE);
    if (!aside.has_stepped)
        return result;
    errno = error;
    result = call->make(call);
    if (result == 0)
        wh_lttng_note_namespace();
    /* The clocks have jumped. */
    aside.may_return &= result != 0 || !is_of_time;
    wh_step_back(aside);
    return result;
}

long wh_confine(const struct wh_system_call *call)
{
    int first = (int)call->arguments[0];
    int second = (int)call->arguments[1];
    if (call->number == SYS_unshare || call->number == SYS_setns)
        return enter_namespace(call);
    if (call->number == SYS_seccomp && (unsigned)first <= SECCOMP_SET_MODE_FILTER)
        return set_seccomp_mode(call, first == SECCOMP_SET_MODE_STRICT);
    if (call->number == SYS_prctl && first == PR_SET_SECCOMP)
        return set_seccomp_mode(call, second == SECCOMP_MODE_STRICT);
    if (call->number == SYS_prctl && first == PR_SET_TSC && second == PR_TSC_SIGSEGV)
        return restrict_calls(call, NULL);

    long result = call->make(call);
    if (call->number != SYS_prctl && result == 0 && wh_recorder_is_here() &&
        (call->number == SYS_landlock_restrict_self || wh_identity_has_shrunk()))
        follow();
    return result;
}

static long make_prctl(const struct wh_system_call *call)
{
    const long *with = call->arguments;
    return WH_REAL(prctl)((int)with[0], with[1], with[2], with[3], with[4]);
}

WH_EXPORT int prctl(int option, ...)
{
    struct wh_system_call call = {SYS_prctl, {option}, make_prctl};
    va_list rest;
    va_start(rest, option);
    for (int i = 1; i < 5; i++)
        call.arguments[i] = va_arg(rest, long);
    va_end(rest);
    return (int)wh_confine(&call);
}

static long make_unshare(const struct wh_system_call *call)
{
    return WH_REAL(unshare)((int)call->arguments[0]);
}

WH_EXPORT int unshare(int flags)
{
    return (int)wh_confine(&(struct wh_system_call){SYS_unshare, {flags}, make_unshare});
}

static long make_setns(const struct wh_system_call *call)
{
    return WH_REAL(setns)((int)call->arguments[0], (int)call->arguments[1]);
}

WH_EXPORT int setns(int descriptor, int type)
{
    return (int)wh_confine(&(struct wh_system_call){SYS_setns, {descriptor, type}, make_setns});
}

WH_EXPORT int capset(struct __user_cap_header_struct *header,
                     const struct __user_cap_data_struct *sets)
{
    int result = WH_REAL(capset)(header, sets);
    if (result == 0 && wh_recorder_is_here() && wh_identity_has_shrunk())
        follow();
    return result;
}

#include "tracer/hooks/poll.h"

#include "tracer/base/libc.h"
#include "tracer/hooks/turn.h"

#include <string.h>
#include <sys/syscall.h>

#define RETURN_POLL(poll, call)                         \
    struct wh_live_loop *loop = wh_turn_begin(&(poll)); \
    __typeof__(call) result = (call);                   \
    wh_turn_go_on(loop);                                \
    return result

/* Of a timespec or a timeval. It is only ever compared. */
static int64_t timeout_at(const void *time)
{
    const unsigned long *parts = time;
    return time ? (int64_t)((parts[0] << 30 | parts[1]) & INT64_MAX) : -1;
}

static struct wh_poll of_epoll(const void *caller, int epoll, int64_t timeout)
{
    return (struct wh_poll){caller, WH_POLLS_EPOLL, timeout, .epoll = epoll};
}

static struct wh_poll of_list(const void *caller, const struct pollfd *list, nfds_t count,
                              int64_t timeout)
{
    return (struct wh_poll){caller, WH_POLLS_LIST, timeout, .count = list ? count : 0, list};
}

static struct wh_poll of_sets(const void *caller, int count, const fd_set *reads,
                              const fd_set *writes, const void *timeout)
{
    /* The kernel ignores what lies past the process's table, so a count may be any large number. */
    return (struct wh_poll){caller,
                            WH_POLLS_LIST,
                            timeout_at(timeout),
                            .count = count > 0 ? wh_min(count, FD_SETSIZE) : 0,
                            .reads = reads,
                            writes};
}

WH_HOT WH_EXPORT int epoll_wait(int epoll, struct epoll_event *events, int most, int timeout)
{
    struct wh_poll made = of_epoll(WH_CALLER(), epoll, timeout);
    RETURN_POLL(made, WH_REAL(epoll_wait)(epoll, events, most, timeout));
}

WH_EXPORT int epoll_pwait(int epoll, struct epoll_event *events, int most, int timeout,
                          const sigset_t *mask)
{
    struct wh_poll made = of_epoll(WH_CALLER(), epoll, timeout);
    RETURN_POLL(made, WH_REAL(epoll_pwait)(epoll, events, most, timeout, mask));
}

WH_EXPORT int epoll_pwait2(int epoll, struct epoll_event *events, int most,
                           const struct timespec *timeout, const sigset_t *mask)
{
    struct wh_poll made = of_epoll(WH_CALLER(), epoll, timeout_at(timeout));
    RETURN_POLL(made, WH_REAL(epoll_pwait2)(epoll, events, most, timeout, mask));
}

/* glibc declares the list as written and never read, which it is not. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"

WH_HOT WH_EXPORT int poll(struct pollfd *list, nfds_t count, int timeout)
{
    struct wh_poll made = of_list(WH_CALLER(), list, count, timeout);
    RETURN_POLL(made, WH_REAL(poll)(list, count, timeout));
}

WH_EXPORT int ppoll(struct pollfd *list, nfds_t count, const struct timespec *timeout,
                    const sigset_t *mask)
{
    struct wh_poll made = of_list(WH_CALLER(), list, count, timeout_at(timeout));
    RETURN_POLL(made, WH_REAL(ppoll)(list, count, timeout, mask));
}

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names

WH_EXPORT int __poll_chk(struct pollfd *list, nfds_t count, int timeout, size_t size)
{
    struct wh_poll made = of_list(WH_CALLER(), list, wh_min(count, size / sizeof *list), timeout);
    RETURN_POLL(made, WH_REAL(__poll_chk)(list, count, timeout, size));
}

WH_EXPORT int __ppoll_chk(struct pollfd *list, nfds_t count, const struct timespec *timeout,
                          const sigset_t *mask, size_t size)
{
    struct wh_poll made =
        of_list(WH_CALLER(), list, wh_min(count, size / sizeof *list), timeout_at(timeout));
    RETURN_POLL(made, WH_REAL(__ppoll_chk)(list, count, timeout, mask, size));
}

// NOLINTEND(bugprone-reserved-identifier)

int wh_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout,
              const void *caller)
{
    if (!count)
        return WH_REAL(select)(count, reads, writes, errors, timeout);
    struct wh_poll made = of_sets(caller, count, reads, writes, timeout);
    RETURN_POLL(made, WH_REAL(select)(count, reads, writes, errors, timeout));
}

WH_EXPORT int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                      const struct timespec *timeout, const sigset_t *mask)
{
    struct wh_poll made = of_sets(WH_CALLER(), count, reads, writes, timeout);
    RETURN_POLL(made, WH_REAL(pselect)(count, reads, writes, errors, timeout, mask));
}

long wh_poll_by_number(const struct wh_system_call *call, const void *caller)
{
    const long *with = call->arguments;
    const void *at[WH_LENGTH(call->arguments)];
    memcpy(at, with, sizeof at);
    struct wh_poll made;
    switch (call->number) {
#ifdef SYS_poll /* newer architectures lack these three */
    case SYS_poll:
        made = of_list(caller, at[0], (unsigned)with[1], (int)with[2]);
        break;
    case SYS_epoll_wait:
        made = of_epoll(caller, (int)with[0], (int)with[3]);
        break;
    case SYS_select:
#endif
    case SYS_pselect6:
        made = of_sets(caller, (int)with[0], at[1], at[2], at[4]);
        break;
    case SYS_ppoll:
        made = of_list(caller, at[0], (unsigned)with[1], timeout_at(at[2]));
        break;
    case SYS_epoll_pwait:
        made = of_epoll(caller, (int)with[0], (int)with[3]);
        break;
    case SYS_epoll_pwait2:
        made = of_epoll(caller, (int)with[0], timeout_at(at[3]));
        break;
    default:
        return call->make(call);
    }
    RETURN_POLL(made, call->make(call));
}

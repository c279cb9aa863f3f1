/* epoll_wait, poll, select and their kin. */
#include "tracer/hooks/turn.h"

#include "tracer/base/clock.h"
#include "tracer/base/libc.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lifetime.h"

#include <limits.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    MOST_PROXIES = 8
};

/* A poll's arguments. The lists are read by pointer, as the kernel is about to. */
struct poll {
    const void *caller;
    enum wh_poll_sort sort;
    int64_t timeout;
    int epoll;
    size_t count;
    const struct pollfd *list;
    const fd_set *reads, *writes;
};

/* The libraries that poll on a thread of their own, which runs no Python. */
static struct wh_image proxies[MOST_PROXIES];
static uint32_t proxy_count;

static bool has_proxy(const void *caller)
{
    for (uint32_t i = 0; i < WH_LOAD(proxy_count); i++)
        if (wh_image_has(&proxies[i], caller))
            return true;
    return false;
}

WH_COLD static void note_proxy(const void *caller)
{
    struct wh_image image = wh_image_of(caller);
    WH_GUARD(proxies);
    if (image.map && proxy_count < MOST_PROXIES && !has_proxy(caller)) {
        proxies[proxy_count] = image;
        WH_STORE(proxy_count, proxy_count + 1);
    }
}

/* A set may be longer than FD_SETSIZE, which FD_ISSET would refuse. */
static unsigned long word_of(const struct poll *poll, size_t index)
{
    return (poll->reads ? ((const unsigned long *)poll->reads)[index] : 0) |
           (poll->writes ? ((const unsigned long *)poll->writes)[index] : 0);
}

static bool watches(const struct poll *poll, int descriptor)
{
    if (poll->sort != WH_POLLS_LIST)
        return descriptor == poll->epoll;
    if (!poll->list)
        return (size_t)descriptor < poll->count &&
               word_of(poll, descriptor / LONG_BIT) >> descriptor % LONG_BIT & 1;
    for (size_t i = 0; i < poll->count; i++)
        if (poll->list[i].fd == descriptor)
            return true;
    return false;
}

static void list_watched(const struct poll *poll, struct wh_descriptors *watched)
{
    uint32_t count = 0;
    if (poll->sort != WH_POLLS_LIST)
        watched->first[count++] = poll->epoll;
    for (size_t i = 0; poll->list && i < poll->count && count < WH_MOST_SUBJECTS; i++)
        if (poll->list[i].fd >= 0)
            watched->first[count++] = poll->list[i].fd;
    for (size_t at = 0; !poll->list && at < poll->count && count < WH_MOST_SUBJECTS; at += LONG_BIT)
        for (unsigned long bits = word_of(poll, at / LONG_BIT); bits && count < WH_MOST_SUBJECTS;
             bits &= bits - 1)
            watched->first[count++] = (int)at + __builtin_ctzl(bits);
    WH_STORE(watched->count, count);
}

/* Anchors before the one that it finds are no longer watched, and are dropped. */
static bool is_turn_of(struct wh_live_loop *loop, const struct poll *poll)
{
    if (loop->sort != poll->sort || !wh_image_has(&loop->code, poll->caller))
        return false;
    for (uint32_t i = 0; i < loop->anchor_count; i++) {
        if (!watches(poll, loop->anchors[i]))
            continue;
        loop->anchor_count -= i;
        if (i)
            memmove(loop->anchors, loop->anchors + i, loop->anchor_count * sizeof *loop->anchors);
        return true;
    }
    return false;
}

static bool is_pythons(const void *caller)
{
    struct wh_image image = wh_image_of(caller);
    return image.map &&
           (image.map == wh_py.image.map || strstr(image.map->l_name, "/lib-dynload/"));
}

/* As a socket with a timeout does. A loop that is down to one descriptor begins with no timeout. */
static bool is_like_client(const struct poll *poll)
{
    return poll->list && poll->count == 1 && poll->timeout;
}

WH_COLD static struct wh_live_loop *add_loop(struct wh_live_thread *self, const struct poll *poll)
{
    WH_KEEP_ERRNO;
    bool is_native = !is_pythons(poll->caller);
    if (!is_native && is_like_client(poll)) {
        self->client_poll = poll->caller;
        return NULL;
    }
    struct wh_descriptors watched;
    list_watched(poll, &watched);
    struct wh_live_loop *loop = watched.count ? wh_loop_add(self->loops) : NULL;
    if (loop) {
        loop->code = wh_image_of(poll->caller);
        if (poll->sort == WH_POLLS_LIST || !loop->code.map)
            loop->code = (struct wh_image){poll->caller, (const char *)poll->caller + 1, NULL};
        loop->sort = poll->sort;
        loop->is_native = is_native;
        loop->anchor_count = wh_min(watched.count, WH_MOST_ANCHORS);
        memcpy(loop->anchors, watched.first, loop->anchor_count * sizeof *loop->anchors);
    }
    return loop;
}

static struct wh_live_loop *find_loop(struct wh_live_thread *self, const struct poll *poll)
{
    WH_EACH_LOOP (loop, self)
        if (is_turn_of(loop, poll))
            return loop;
    return poll->caller == self->client_poll && is_like_client(poll) ? NULL : add_loop(self, poll);
}

/* Each run of a loop may be started from another place. */
static bool may_have_moved(const struct wh_live_loop *loop)
{
    return (!loop->home && loop->turns < 4) ||
           (WH_LOAD(loop->seen.stopped_turn) == loop->turns && WH_LOAD(loop->seen.is_likely));
}

/* Samples find a poll that waits, but never one that is made in passing. */
static uint32_t stack_of_poll(struct wh_live_thread *self, const struct poll *poll)
{
    return poll->timeout ? wh_py_stack_in_hook(self) : wh_py_wanted_stack_in_hook(self);
}

static struct wh_live_loop *begin_turn(const struct poll *poll)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (!self || !WH_LOAD(wh_tracing))
        return NULL;
    WH_INSIDE;
    if (!self->python.state) {
        if (poll->sort != WH_POLLS_BY_PROXY && !has_proxy(poll->caller) &&
            WH_LOAD(proxy_count) < MOST_PROXIES && !is_pythons(poll->caller))
            note_proxy(poll->caller);
        return NULL;
    }
    struct wh_live_loop *loop = find_loop(self, poll);
    if (!loop)
        return NULL;
    list_watched(poll, &loop->watched);
    if (WH_UNLIKELY(may_have_moved(loop)))
        WH_STORE(loop->home, stack_of_poll(self, poll) ?: loop->home);
    wh_loop_listen(loop, poll->timeout, wh_now());
    return loop;
}

void wh_turn_go_on(struct wh_live_loop *loop)
{
    struct wh_live_thread *self = loop ? wh_current_if_known() : NULL;
    if (!self)
        return;
    WH_INSIDE;
    /* A signal handler may have forked, and the child has none. */
    WH_EACH_LOOP (own, self)
        if (own == loop)
            wh_loop_leave(loop, wh_now());
}

struct wh_live_loop *wh_turn_by_proxy(const void *caller)
{
    return has_proxy(caller) ? begin_turn(&(struct poll){caller, WH_POLLS_BY_PROXY, .timeout = -1})
                             : NULL;
}

#define RETURN_POLL(poll, call)                      \
    struct wh_live_loop *loop = begin_turn(&(poll)); \
    __typeof__(call) result = (call);                \
    wh_turn_go_on(loop);                             \
    return result

/* Of a timespec or a timeval. It is only ever compared. */
static int64_t timeout_at(const void *time)
{
    const unsigned long *parts = time;
    return time ? (int64_t)((parts[0] << 30 | parts[1]) & INT64_MAX) : -1;
}

static struct poll of_epoll(const void *caller, int epoll, int64_t timeout)
{
    return (struct poll){caller, WH_POLLS_EPOLL, timeout, .epoll = epoll};
}

static struct poll of_list(const void *caller, const struct pollfd *list, nfds_t count,
                           int64_t timeout)
{
    return (struct poll){caller, WH_POLLS_LIST, timeout, .count = list ? count : 0, list};
}

static struct poll of_sets(const void *caller, int count, const fd_set *reads, const fd_set *writes,
                           const void *timeout)
{
    /* The kernel ignores what lies past the process's table, so a count may be any large number. */
    return (struct poll){caller,
                         WH_POLLS_LIST,
                         timeout_at(timeout),
                         .count = count > 0 ? wh_min(count, FD_SETSIZE) : 0,
                         .reads = reads,
                         writes};
}

WH_HOT WH_EXPORT int epoll_wait(int epoll, struct epoll_event *events, int most, int timeout)
{
    struct poll made = of_epoll(WH_CALLER(), epoll, timeout);
    RETURN_POLL(made, WH_REAL(epoll_wait)(epoll, events, most, timeout));
}

WH_EXPORT int epoll_pwait(int epoll, struct epoll_event *events, int most, int timeout,
                          const sigset_t *mask)
{
    struct poll made = of_epoll(WH_CALLER(), epoll, timeout);
    RETURN_POLL(made, WH_REAL(epoll_pwait)(epoll, events, most, timeout, mask));
}

WH_EXPORT int epoll_pwait2(int epoll, struct epoll_event *events, int most,
                           const struct timespec *timeout, const sigset_t *mask)
{
    struct poll made = of_epoll(WH_CALLER(), epoll, timeout_at(timeout));
    RETURN_POLL(made, WH_REAL(epoll_pwait2)(epoll, events, most, timeout, mask));
}

/* glibc declares the list as written and never read, which it is not. */
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"

WH_HOT WH_EXPORT int poll(struct pollfd *list, nfds_t count, int timeout)
{
    struct poll made = of_list(WH_CALLER(), list, count, timeout);
    RETURN_POLL(made, WH_REAL(poll)(list, count, timeout));
}

WH_EXPORT int ppoll(struct pollfd *list, nfds_t count, const struct timespec *timeout,
                    const sigset_t *mask)
{
    struct poll made = of_list(WH_CALLER(), list, count, timeout_at(timeout));
    RETURN_POLL(made, WH_REAL(ppoll)(list, count, timeout, mask));
}

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names

WH_EXPORT int __poll_chk(struct pollfd *list, nfds_t count, int timeout, size_t size)
{
    struct poll made = of_list(WH_CALLER(), list, wh_min(count, size / sizeof *list), timeout);
    RETURN_POLL(made, WH_REAL(__poll_chk)(list, count, timeout, size));
}

WH_EXPORT int __ppoll_chk(struct pollfd *list, nfds_t count, const struct timespec *timeout,
                          const sigset_t *mask, size_t size)
{
    struct poll made =
        of_list(WH_CALLER(), list, wh_min(count, size / sizeof *list), timeout_at(timeout));
    RETURN_POLL(made, WH_REAL(__ppoll_chk)(list, count, timeout, mask, size));
}

// NOLINTEND(bugprone-reserved-identifier)

int wh_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout,
              const void *caller)
{
    if (!count)
        return WH_REAL(select)(count, reads, writes, errors, timeout);
    struct poll made = of_sets(caller, count, reads, writes, timeout);
    RETURN_POLL(made, WH_REAL(select)(count, reads, writes, errors, timeout));
}

WH_EXPORT int pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                      const struct timespec *timeout, const sigset_t *mask)
{
    struct poll made = of_sets(WH_CALLER(), count, reads, writes, timeout);
    RETURN_POLL(made, WH_REAL(pselect)(count, reads, writes, errors, timeout, mask));
}

long wh_poll_by_number(const struct wh_system_call *call, const void *caller)
{
    const long *with = call->arguments;
    const void *at[WH_LENGTH(call->arguments)];
    memcpy(at, with, sizeof at);
    struct poll made;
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

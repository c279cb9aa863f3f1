#include "tracer/hooks/turn.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lifetime.h"

#include <limits.h>
#include <string.h>

enum {
    MOST_PROXIES = 8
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
static unsigned long word_of(const struct wh_poll *poll, size_t index)
{
    return (poll->reads ? ((const unsigned long *)poll->reads)[index] : 0) |
           (poll->writes ? ((const unsigned long *)poll->writes)[index] : 0);
}

static bool watches(const struct wh_poll *poll, int descriptor)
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

static void list_watched(const struct wh_poll *poll, struct wh_descriptors *watched)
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
static bool is_turn_of(struct wh_live_loop *loop, const struct wh_poll *poll)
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
static bool is_like_client(const struct wh_poll *poll)
{
    return poll->list && poll->count == 1 && poll->timeout;
}

WH_COLD static struct wh_live_loop *add_loop(struct wh_live_thread *self,
                                             const struct wh_poll *poll)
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

static struct wh_live_loop *find_loop(struct wh_live_thread *self, const struct wh_poll *poll)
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
static uint32_t stack_of_poll(struct wh_live_thread *self, const struct wh_poll *poll)
{
    return poll->timeout ? wh_py_stack_in_hook(self) : wh_py_wanted_stack_in_hook(self);
}

struct wh_live_loop *wh_turn_begin(const struct wh_poll *poll)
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
    return has_proxy(caller)
               ? wh_turn_begin(&(struct wh_poll){caller, WH_POLLS_BY_PROXY, .timeout = -1})
               : NULL;
}

/* The turns of what may be an event loop, for the hooks of the calls in which one listens. */
#pragma once

#include "tracer/state/thread.h"

#include <poll.h>
#include <sys/select.h>

/* A poll's arguments. The lists are read by pointer, as the kernel is about to. */
struct wh_poll {
    const void *caller;
    enum wh_poll_sort sort;
    int64_t timeout;
    int epoll;
    size_t count;
    const struct pollfd *list;
    const fd_set *reads, *writes;
};

/* Before a poll, or a wait on a native condition. They give NULL unless that may be a loop's. */
struct wh_live_loop *wh_turn_begin(const struct wh_poll *poll);
struct wh_live_loop *wh_turn_by_proxy(const void *caller);
/* After either. */
void wh_turn_go_on(struct wh_live_loop *loop);

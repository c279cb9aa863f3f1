/* The turns of what may be an event loop, for the hooks of the calls in which one listens. */
#pragma once

#include "tracer/hooks/confine.h"
#include "tracer/state/thread.h"

#include <sys/select.h>

/* select(), for the hook that it shares with sleeps. */
int wh_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout,
              const void *caller);
/* Makes any other call too. */
long wh_poll_by_number(const struct wh_system_call *call, const void *caller);

/* These go round a wait on a native condition. The first gives NULL unless that may be a poll. */
struct wh_live_loop *wh_turn_by_proxy(const void *caller);
void wh_turn_go_on(struct wh_live_loop *loop);

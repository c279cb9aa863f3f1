/* epoll_wait, poll, select and their kin. */
#pragma once

#include "tracer/hooks/confine.h"

#include <sys/select.h>

/* select(), for the hook that it shares with sleeps. */
int wh_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout,
              const void *caller);
/* Makes any other call too. */
long wh_poll_by_number(const struct wh_system_call *call, const void *caller);

/*
 * LTTng's threads, which listen to its daemons. LTTng ends them only at exit, by cancelling them,
 * so the tracer takes over their waits: at an obstacle each leaves from one in which LTTng would
 * let it be cancelled. A real cancellation would load libgcc, and abort if it could not.
 */
#pragma once

#include "tracer/base/image.h"

#include <pthread.h>
#include <sys/socket.h>

/* Returns false if this LTTng does not make the calls that are expected. */
bool wh_listeners_redirect(const struct wh_image *lttng);
int wh_listener_create(pthread_t *handle, void *(*routine)(void *), void *argument);
ssize_t wh_listener_receive(int socket, struct msghdr *message, int flags);

/* On the recorder's thread, after an obstacle. Returns once they are gone, or will not go. */
void wh_listeners_dismiss(void);
/* Before LTTng starts, when there are none. */
void wh_listeners_reset(void);

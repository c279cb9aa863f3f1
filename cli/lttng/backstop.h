/*
 * Triggers by which the daemon itself stops a session, for when both whoheld and its keeper have
 * been killed. These run inside wh_call, and return as its functions do.
 */
#pragma once

#include <stdint.h>

/* The session's channel must have a monitor timer. */
int wh_backstop_at_size(const char *session, uint64_t bytes);

/* Only for a session that nothing else rotates. */
int wh_backstop_after(const char *session, double seconds);

/* They would outlast the session. */
void wh_backstop_remove(const char *session);

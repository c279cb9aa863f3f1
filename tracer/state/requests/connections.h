/*
 * A request can lie in the kernel, while no worker is free or the loop is blocked. Its socket knows
 * how long ago its data came. These keep errno.
 */
#pragma once

#include "tracer/base/common.h"

/* Whether requests are wanted, and no seccomp filter forbids these system calls. */
extern bool wh_may_ask_sockets;

/* From the hook of accept(), for a server whose reading is not seen. */
void wh_connection_accepted(int socket);
/* The socket that was accepted from there, or -1. */
int wh_connection_from(const char *host, long port);

/* When its latest data came, if that was surely before `read_ns`; else 0. */
uint64_t wh_connection_arrival(int socket, uint64_t read_ns);

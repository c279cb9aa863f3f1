/*
 * LTTng's daemons stamp the packets and the process stamps their events, so both must tell the same
 * time. In different time namespaces they do not, and the process goes by the daemon.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <time.h>

/*
 * Adopts the clock of the daemon that sent this, if it is about to record. Of two that do, the
 * user's own comes first. Only for the tracer's own threads.
 */
void wh_daemon_clock_follow(int socket, const struct msghdr *message, bool is_users);
/* The daemon's CLOCK_MONOTONIC less this process's, modulo 2^64. */
uint64_t wh_daemon_lead_ns(void);
int wh_daemon_clock_gettime(clockid_t clock, struct timespec *time);

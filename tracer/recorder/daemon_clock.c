#include "tracer/recorder/daemon_clock.h"

#include "tracer/base/clock.h"
#include "tracer/recorder/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t own_offset_ns;
static uint64_t leads_ns[2]; /* of the system's daemon, and the user's */
static bool follows_users;

/* A process that cannot be seen is taken to have the host's clock. */
static uint64_t read_offset(const char *path)
{
    static const char label[] = "monotonic";
    char text[128];
    wh_kernel_read(path, text, sizeof text);
    char *rest = strstr(text, label);
    if (!rest)
        return 0;
    uint64_t seconds = (uint64_t)strtoll(rest + strlen(label), &rest, 10);
    return seconds * WH_SECOND + strtoull(rest, NULL, 10);
}

/* The kernel tells only of the namespace that a child would be in. */
static bool children_share_the_clock(void)
{
    struct stat own, of_children;
    return stat("/proc/thread-self/ns/time", &own) == 0 &&
           stat("/proc/self/ns/time_for_children", &of_children) == 0 &&
           own.st_ino == of_children.st_ino;
}

/* A buffer comes as two descriptors. Even a daemon that records nothing sends single ones. */
static bool brings_buffer(const struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    return header && header->cmsg_len == CMSG_LEN(2 * sizeof(int));
}

void wh_daemon_clock_follow(int socket, const struct msghdr *message, bool is_users)
{
    struct ucred daemon;
    if (!brings_buffer(message) ||
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &daemon, &(socklen_t){sizeof daemon}) != 0)
        return;
    if (children_share_the_clock())
        WH_STORE(own_offset_ns, read_offset("/proc/self/timens_offsets"));
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/timens_offsets", daemon.pid);
    WH_STORE(leads_ns[is_users], read_offset(path) - WH_LOAD(own_offset_ns));
    if (is_users)
        WH_STORE(follows_users, true);
}

uint64_t wh_daemon_lead_ns(void)
{
    return WH_LOAD(leads_ns[WH_LOAD(follows_users)]);
}

int wh_daemon_clock_gettime(clockid_t clock, struct timespec *time)
{
    uint64_t lead = wh_daemon_lead_ns();
    if (!lead || clock != CLOCK_MONOTONIC)
        return wh_clock_gettime(clock, time);
    uint64_t ns = wh_clock_read(clock) + lead;
    *time = (struct timespec){(time_t)(ns / WH_SECOND), (long)(ns % WH_SECOND)};
    return 0;
}

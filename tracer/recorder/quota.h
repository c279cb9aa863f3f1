/* The CPU quota of the process's control groups, of version 1 or 2. */
#pragma once

#include <stdint.h>

struct wh_quota {
    uint32_t millicores;   /* 0 for none */
    uint64_t throttled_ns; /* so far, summed over CPUs */
    uint64_t groups;       /* a hash of the names of those that have a quota */
};

/* The tightest among the groups that the file `membership` lists and their parents. */
struct wh_quota wh_quota_read(const char *membership, const char *mount);
/* Replaces `last`, and returns the time throttled since then, or 0 if that is unknown. */
uint64_t wh_quota_advance(struct wh_quota *last, struct wh_quota now);

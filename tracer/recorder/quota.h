/* The CPU quota of the process's control groups, of version 1 or 2. */
#pragma once

#include <stdint.h>

struct wh_quota {
    uint32_t millicores;   /* 0 for none */
    uint64_t throttled_ns; /* so far, summed over CPUs */
};

/* The tightest among the groups that the file `membership` lists and their parents. */
struct wh_quota wh_quota_read(const char *membership, const char *mount);

/* How much a thread has run, by the kernel's counts. While they stand still, it changes nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct wh_schedule {
    uint64_t cpu_ns, core_wait_ns;
    uint64_t turns; /* on a core */
};

/* `descriptor` is -1 at first, and may be kept open for the next time. False if it has ended. */
bool wh_schedule_read(pid_t pid, pid_t tid, int *descriptor, struct wh_schedule *schedule);
void wh_schedule_close(int descriptor);

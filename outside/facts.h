/* What is learnt of a process as it is opened. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct wh_outside_facts {
    pid_t pid, inner_pid; /* as the reader sees it, and as it does itself */
    char python[32];      /* "3.11.2", or "3.9" where the binary tells no more */
    bool free_threaded;
    bool has_tracer; /* the preload */
};

/* Whether a process lacked cores, and why. */
#pragma once

#include "analysis/model/model.h"

/* Each needs evidence of its own, so with none of them the cause is unknown. */
struct wh_shortage {
    bool quota;  /* its cgroup was throttled */
    bool others; /* processes that are not in the recording kept its cores busy */
    bool demand; /* neither, and the program had more threads ready than cores */

    double others_cores, ready_threads; /* on average */
};

/* Those that it may use. */
uint32_t wh_cpus_of(const struct wh_process *process);
bool wh_lacked_cores(const struct wh_process *process);
struct wh_shortage wh_shortage_of(const struct wh_process *process);
/* A new string: the cause and what follows from it, in sentences. */
char *wh_explain_shortage(const struct wh_process *process);

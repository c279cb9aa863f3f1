/* How many of the program's threads wanted to run at once, over all the processes of a host. */
#pragma once

#include "analysis/model/model.h"

/* A thread that was ready to run for much of the time. */
struct wh_runner {
    const struct wh_thread *thread;
    uint64_t lacked_ns; /* the part of that without a core */
    double weight;      /* its part of `threads` */
};

struct wh_demand {
    GArray *runners;                 /* struct wh_runner */
    double threads, library_threads; /* on average; the second are those that native code made */
    uint32_t cores;                  /* that they could use */
    bool is_quota;                   /* which is less than the CPUs */
    uint64_t period_ns;              /* for which it lasted */
};

/* Whether no other process that shared its time and cores lacked those more. */
bool wh_lacked_cores_most(const struct wh_process *process);
/* During the work of this process. It does not grow with what other programs ask of the machine. */
struct wh_demand wh_demand_around(const struct wh_process *process);

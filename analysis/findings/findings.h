/* Findings: what held threads up, who did it, and what to do about it. */
#pragma once

#include "analysis/model/model.h"

struct wh_party {
    const struct wh_thread *thread;
    uint64_t time_ns;
    const struct wh_stack *stack;
};

struct wh_finding {
    const char *kind;
    uint64_t cost_ns;
    char *summary, *advice;
    GArray *culprits, *victims; /* struct wh_party, worst first */
};

/* Runs every rule. Returns struct wh_finding, worst first, in an array that frees them. */
GPtrArray *wh_find(const struct wh_recording *recording);

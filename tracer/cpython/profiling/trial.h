/* The same loops, timed with and without counting. */
#pragma once

#include "tracer/cpython/profiling/profiling.h"

enum {
    WH_TRIAL_ROUNDS = 15,
    WH_TRIAL_CALLS = 600,
};

/* First comes a loop for each wh_call_kind, which makes WH_TRIAL_CALLS such calls. */
enum {
    WH_BARE_LOOP = WH_CALL_KINDS,
    WH_BYTECODE_LOOP,
    WH_TRIAL_LOOPS,
};

/* In nanoseconds. */
struct wh_trial_run {
    double plain, counted;
    double in_callees, in_builtins; /* parts of `counted`: own time in Python callees, and in C */
    double fixed_work;              /* just before */
};

struct wh_trial {
    struct wh_trial_run runs[WH_TRIAL_ROUNDS][WH_TRIAL_LOOPS];
};

/* cost.c */
struct wh_prices wh_prices_from(const struct wh_trial *trial);

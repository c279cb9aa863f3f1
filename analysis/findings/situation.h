/* How each actor stood at the end of a dump: what it did or waited for, and what it held. */
#pragma once

#include "analysis/findings/finding.h"

/* One who has what another waits for. */
struct wh_known_holder {
    const struct wh_actor *actor;
    const struct wh_stack *stack; /* where it acquired, or NULL */
    bool inferred, loan;
};

struct wh_situation {
    const struct wh_position *position;
    const struct wh_open *wait; /* or NULL */
    char *words;                /* "waits for cache_lock", "sleeping" */
    uint64_t seen_ns;           /* for how long it was seen so, without a break; 0 if unknown */
    bool has_gil;
    bool lacks_holder; /* it waits for a lock, and who has that is unknown */
    GArray *holders;   /* struct wh_known_holder */
    GPtrArray *holds;  /* its own struct wh_open, but for the GIL */
};

/* struct wh_situation; each thread is followed by its tasks. */
GArray *wh_situations_of(const struct wh_process *process);

/* The name of what is awaited or held, with a number if other locks share it. To be freed. */
char *wh_name_instance(const struct wh_open *open);

/* Leaves only deadlocks, hangs, and the delays in which one wait lasted throughout. */
void wh_keep_lasting_findings(GPtrArray *findings);

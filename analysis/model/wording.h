/* The words and advice that are particular to a kind of resource. */
#pragma once

#include "probes/events.h"

/* Where one is NULL, its user has words for any kind with those traits. */
struct wh_wording {
    const char *label;             /* for one that has no name */
    const char *type;              /* for one that has none */
    const char *called;            /* in a sentence */
    const char *by_name, *by_type; /* the same, with its name or its type for the %s */
    const char *before_type;       /* where the type is that of what it guards */
    const char *paused, *stalled;  /* what its holder did to the others */
    const char *contention_advice, *cycle_advice, *stall_advice, *gc_advice;
    const char *release_advice; /* how it is let go, where that is no call of the program's */
};

const struct wh_wording *wh_wording_of(enum wh_kind kind);

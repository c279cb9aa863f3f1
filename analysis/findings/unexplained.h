/* The waits that no rule judges. Whether they were idleness or a hold-up is unknown. */
#pragma once

#include "analysis/findings/findings.h"

/* Such waits of one sort at one line, in any process. */
struct wh_unexplained_place {
    uint64_t time_ns;
    char *words;                        /* "blocked", "waiting for an item of jobs" */
    const struct wh_resource *resource; /* NULL where the threads blocked on something unseen */
    const struct wh_stack *stack;
    struct wh_parties threads;
    bool unfinished; /* a wait for `resource` was open when the recording ended */

    /* Where it has a resource. */
    struct wh_parties wakers; /* who ended these waits, and where */
    struct wh_roots roots;
    char *why; /* those two, in sentences; else what they were seen to block on, or NULL */
};

struct wh_unexplained {
    uint64_t time_ns;
    double share;      /* of all threads' time */
    bool matters;      /* it is a fair part of the run, and more than the findings cost */
    char *summary;     /* the above, in a sentence */
    GPtrArray *places; /* struct wh_unexplained_place, longest first, without trifles */
};

struct wh_unexplained *wh_unexplained_of(const struct wh_recording *recording,
                                         const GPtrArray *findings);
void wh_unexplained_free(struct wh_unexplained *unexplained);
typedef struct wh_unexplained wh_unexplained;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_unexplained, wh_unexplained_free)

/* What it means that there are no findings, in a sentence. */
const char *wh_say_no_findings(const struct wh_recording *recording);

/* A finding: what held threads up, who did it, and what to do about it. */
#pragma once

#include "analysis/explain/explanation.h"
#include "analysis/model/each.h"
#include "analysis/model/model.h"

struct wh_party {
    const struct wh_actor *actor;
    uint64_t time_ns; /* the wait that a culprit caused, or that a victim suffered */
    /* Where a victim waited. Where a culprit was running, or else where it acquired. */
    const struct wh_stack *stack;
    const struct wh_stack *acquired_stack; /* culprits only */
    const struct wh_stack *native_stack;   /* `stack` with the C frames that it was mostly in */
    const char *request;                   /* that it mostly worked for then, or NULL */
};

struct wh_parties {
    GArray *list;        /* struct wh_party, worst first */
    uint32_t omitted;    /* how many more there are than are listed */
    uint64_t omitted_ns; /* and their time */
};

/* The worst single time that it happened. `duration_ns` is 0 if none was recorded. */
struct wh_incident {
    uint64_t start_ns, duration_ns;
    bool unfinished; /* it was still going on when the process's recording ended */
    const struct wh_actor *holder, *waiter;
    const struct wh_stack *holder_stack, *waiter_stack;
};

/* A link of a deadlock or of a lock order: an actor has one thing and wants another. */
struct wh_edge {
    const struct wh_actor *actor;
    const struct wh_resource *holds; /* NULL if others wait for the actor itself */
    const struct wh_stack *hold_stack;
    const struct wh_resource *wants; /* NULL if the actor is gone */
    const struct wh_stack *want_stack;
    const struct wh_stack *native_stack; /* `want_stack` with its C frames */
    const struct wh_stack *last_stack;   /* where an actor that is gone was last seen */
    const struct wh_actor *from;         /* who has what it wants, if that is one actor */
    char *hold_words, *want_words; /* "holds cache_lock", "waits for worker to end"; or NULL */
    const char *request;
    const char *episode; /* of a lock order, or NULL */
};

/* The actors at the end of chains of waits that were at one line, doing one thing. */
struct wh_root {
    uint64_t time_ns;
    struct wh_parties actors;
    struct wh_part *chain; /* the one that weighs most */
};

/* What some waits go back to. Starts zeroed. */
struct wh_roots {
    uint64_t time_ns;
    uint64_t gave_up_ns, unexplained_ns; /* the parts of that which lead to nobody */
    const struct wh_actor *stopped_at;   /* the end of a chain that was too long to follow */
    uint32_t count;
    struct wh_root list[3]; /* the longest first, without trifles */
};

void wh_roots_clear(struct wh_roots *roots);

/* How long the run would take with the obvious change. */
struct wh_gain {
    char *change; /* in words; NULL if there is no prediction */
    uint64_t recorded_ns, predicted_ns, low_ns, high_ns;
};

struct wh_finding {
    const char *kind;
    const struct wh_process *process;
    const struct wh_resource *resource; /* NULL if it is not about a single one */
    uint64_t cost_ns;
    char *summary, *advice;
    struct wh_parties culprits, victims;
    enum wh_activity activity;             /* what the culprits mostly did meanwhile */
    const struct wh_stack *activity_stack; /* and where; NULL without samples */
    struct wh_incident worst;
    GArray *edges;       /* struct wh_edge */
    uint64_t stopped_ns; /* the part of the cost for which the whole process was stopped */
    uint64_t oldest_ns;  /* the age of its oldest wait, if that began before the recording */

    /* For ranking. */
    struct wh_gain gain;
    double harm_ns; /* the cost, less what has another cause, plus what follows from it */
    const struct wh_resource *upstream; /* what the culprits most waited for themselves */
    double upstream_share;
    struct wh_roots roots; /* of their waits for that */
    bool has_own_roots;    /* those are of the victims' waits, and the first is the culprit */
    bool delays_work;      /* the cost is what items waited, and no thread */
};

struct wh_finding *wh_finding_new(const char *kind, const struct wh_process *process,
                                  const struct wh_resource *resource);
void wh_finding_free(void *finding);

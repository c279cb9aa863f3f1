/* What the rules share. A rule is a file that defines wh_NAME_rule, and a row in findings.c. */
#pragma once

#include "analysis/findings/parties.h"
#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"

#define WH_MS UINT64_C(1000000)

/* The search through one process. */
struct wh_inquiry {
    const struct wh_process *process;
    const char *kind;      /* of the rule that is running */
    GPtrArray *findings;   /* struct wh_finding */
    GHashTable *explained; /* actors, resources and blames that an earlier rule has accounted for */
};

/* Findings are ranked by tier, and within one by harm. */
enum wh_tier {
    WH_TIER_HANG,
    WH_TIER_DELAY,
    WH_TIER_RISK,
};

/* It has one of `in_recording`, `in_process` and `in_resource`. */
struct wh_rule {
    const char *kind;
    enum wh_tier tier;
    /* It sets the inquiry's process to that of each finding that it adds. */
    void (*in_recording)(struct wh_inquiry *inquiry, const struct wh_recording *recording);
    void (*in_process)(struct wh_inquiry *inquiry);
    void (*in_resource)(struct wh_inquiry *inquiry, const struct wh_resource *resource);
    /* Whether it can tell if these waits held anyone up. What no rule judges is unexplained. */
    bool (*judges)(const struct wh_resource *resource, enum wh_op op);
    /* It goes by counts or wakers, so it is not applied to what was sampled from outside. */
    bool needs_tracer;
};

/* Finds what the holders most waited for while others waited by `op`, and the roots of that. */
void wh_look_upstream(struct wh_finding *finding, enum wh_op op);
/* Passes harm on from each finding to its cause, and merges those that are only its echo. */
void wh_follow_chains(struct wh_inquiry *inquiry);

/* Adds an empty finding of the running rule's kind. */
static inline struct wh_finding *wh_finding_add(struct wh_inquiry *inquiry,
                                                const struct wh_resource *resource)
{
    g_ptr_array_add(inquiry->findings, wh_finding_new(inquiry->kind, inquiry->process, resource));
    return inquiry->findings->pdata[inquiry->findings->len - 1];
}

/* Earlier findings (earlier.c) */

/* Whether an earlier rule has a finding about its items or its Condition. */
bool wh_is_found(const struct wh_inquiry *inquiry, const struct wh_resource *resource);
/* An earlier finding, other than of the GIL, with a culprit or a root at that line; or NULL. */
struct wh_finding *wh_finding_that_blames(const struct wh_inquiry *inquiry,
                                          const struct wh_stack *stack);
/* Whether there is one, or one with a victim there. */
bool wh_is_named(const struct wh_inquiry *inquiry, const struct wh_stack *stack);

/* Thresholds (harm.c) */

/* What victims lost to one resource. */
struct wh_loss {
    const struct wh_resource *resource;
    enum wh_op op; /* by which they waited */
    const struct wh_times *victims;
    struct wh_incident worst;
    uint64_t waits;       /* how many there were; 0 if their number proves nothing */
    double genuine_share; /* what is not down to a lack of cores */
};

#define WH_LEAST_NS (50 * WH_MS)
#define WH_SPIKE_NS (100 * WH_MS)
#define WH_LEAST_SHARE 0.05
/* A long freeze misses deadlines that the same time in slices would meet, so it ranks higher. */
#define WH_FREEZE_WEIGHT 2.0

/* All the waits by `op`, with nothing put down to a lack of cores. */
struct wh_loss wh_loss_of(const struct wh_resource *resource, enum wh_op op,
                          const struct wh_times *victims);
/* Only victims that lost `least_share` of their lives count, unless one wait was a spike. */
bool wh_is_harmful(const struct wh_loss *loss, double least_share);
/* Adds a finding with the loss's cost and victims. Its culprits and words are left to the rule. */
struct wh_finding *wh_finding_add_loss(struct wh_inquiry *inquiry, const struct wh_loss *loss);

/* Evidence (evidence.c) */

/* How the holders spent the holds that others waited for. Shares are 0 without samples. */
struct wh_conduct {
    enum wh_activity mostly;
    const struct wh_stack *stack; /* where they did most of that */
    double share[WH_COUNT_OF(activity)];
};

struct wh_conduct wh_conduct_of(const GPtrArray *blame_samples);
void wh_finding_set_conduct(struct wh_finding *finding, const struct wh_conduct *conduct);

/* A new array of the struct wh_open waits that had not ended when the recording did. */
GPtrArray *wh_unfinished_waits(const struct wh_resource *resource, enum wh_op op);
/* The longest wait by `op` of a thread in `victims`, and whom most of it was for. */
struct wh_incident wh_worst_wait(const struct wh_resource *resource, enum wh_op op,
                                 const struct wh_times *victims);
/* Gives the victims the stacks at which they waited by `op`, those still waiting included. */
void wh_locate_victims(struct wh_finding *finding, enum wh_op op);

/* Where it raised the exception that ended it, or else was last seen outside Python's library. */
const struct wh_stack *wh_last_seen_at(const struct wh_actor *actor);

/* A lack of cores (cores.c) */

/* Of the time that they were ready to run, the share in which they had a core, weighted. */
double wh_group_core_share(const struct wh_times *times);
/* The same, of the time for which they held this lock. */
double wh_holders_core_share(const struct wh_resource *lock, const struct wh_times *holders);
/* Adds to the advice if the culprits were often without a core. */
void wh_advise_on_cores(struct wh_finding *finding, double genuine_share);

/* Locks (turns.c, file_holders.c) */

/* True if its waiters only await their turn to wait for a client. */
bool wh_is_turn_to_listen(const struct wh_resource *lock, bool holders_are_known);

/* For a lock on a file whose holds explain little of the waits: completes the finding if there is
 * other evidence of who had it. `holders` are those that are blamed. */
bool wh_blame_for_file(struct wh_finding *finding, const struct wh_times *holders);

/* Pools (lenders.c, borrowers.c) */

/* Whether a queue, a semaphore or the Condition of a lock lends, even if nothing has come back. */
bool wh_is_pool(const struct wh_resource *resource);
/*
 * Where the pool is a class of the user's, the call of that, and otherwise the whole stack.
 * `running` is where the borrower went on to, or NULL.
 */
const struct wh_stack *wh_borrowing_call(const struct wh_resource *pool,
                                         const struct wh_stack *loan,
                                         const struct wh_stack *running);
/* Names those who had a loan while others waited by `op`; `borrow` is how they got it. */
void wh_blame_borrowers(struct wh_finding *finding, enum wh_op op, enum wh_op borrow);
/* As wh_name_resource(), but a Condition goes by the object that is built on it. */
char *wh_name_lender(const struct wh_resource *resource);

/* Inner locks (inner_lock.c) */

/* True if a wait at `stack` is for the object's own lock, and not for room, an item or a signal. */
bool wh_awaits_inner_lock(const struct wh_resource *resource, const struct wh_stack *stack);
bool wh_mostly_awaits_inner_lock(const struct wh_resource *resource, enum wh_op op);
/* If the thread waits for that lock from within an earlier call on such an object: that call. */
const struct wh_stack *wh_reentered_call(const struct wh_open *wait);

/* Time, divided into parts by the chain of waits that it goes back to. */
#pragma once

#include "analysis/model/model.h"

enum {
    WH_LONGEST_CHAIN = 16
};

/* What the last actor of a chain was doing, or why that is not known. */
enum wh_outcome {
    WH_RAN,
    WH_WAS_BLOCKED, /* in a sleep, I/O or native code */
    WH_GAVE_UP,     /* in a wait that ended with a timeout or an exception */
    WH_STILL_WAITS, /* for what nobody is about to do; only a rule can tell that */

    /* The gaps. */
    WH_GAP_WAKING,   /* it had been woken, and was not running yet */
    WH_GAP_NO_WAKER, /* who held the lock or ended the wait was not recorded */
    WH_GAP_UNSEEN,   /* the history has neither a wait nor a sample of it */
    WH_GAP_CYCLE,    /* it waited for an actor that is in the chain already */
    WH_GAP_TOO_LONG,
};

static inline bool wh_is_gap(enum wh_outcome outcome)
{
    return outcome >= WH_GAP_WAKING;
}

struct wh_link {
    const struct wh_actor *actor;       /* only a first link can lack it: then it is any waiter */
    const struct wh_resource *resource; /* what it waited for; only a last link can lack it */
    const struct wh_stack *stack;
    const struct wh_syscall *syscall; /* a general one, in which it was blocked; or NULL */
};

/* Each actor waited for the next. Unless the outcome is a gap, the last one is the culprit. */
struct wh_part {
    uint64_t time_ns;
    enum wh_outcome outcome;
    uint32_t length;
    struct wh_link links[];
};

/* Room for any part, where it is being put together. */
union wh_draft {
    struct wh_part part;
    char room[sizeof(struct wh_part) + WH_LONGEST_CHAIN * sizeof(struct wh_link)];
};

struct wh_explanation {
    uint64_t time_ns;
    GPtrArray *parts; /* struct wh_part, all different, as they came; they add up to `time_ns` */
    GHashTable *set;
};

struct wh_explanation *wh_explanation_new(void);
void wh_explanation_free(struct wh_explanation *explanation);
typedef struct wh_explanation wh_explanation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_explanation, wh_explanation_free)

/* Adds that time to its copy of the part, whatever the part's own. */
void wh_explanation_add(struct wh_explanation *explanation, const struct wh_part *part,
                        uint64_t time_ns);
/* Divides that time as these parts are divided. Adds nothing, and is false, if there are none. */
bool wh_explanation_share(struct wh_explanation *explanation, const GPtrArray *parts,
                          uint64_t time_ns);

/* A hang: a chain of waits with no timeout, whose last nobody is about to end. */
#pragma once

#include "analysis/findings/census.h"

/* No chain is a hang before all of it has stood this long. */
#define WH_SURE_AFTER_NS (300 * WH_MS)

/* Why the last wait is not going to end. */
enum wh_doom {
    WH_NOT_DOOMED,
    WH_WAKERS_GONE, /* all who ended such waits before have ended, or wait for good themselves */
    WH_OUTLIVES,    /* the program has finished, and the threads that still run never touched it */
    WH_NEVER_DONE,  /* a queue is joined, and is empty, and its consumers are idle or have ended */
    WH_STANDSTILL,  /* no thread can run */
    WH_WAS_CLOSED,
};

struct wh_hang {
    const struct wh_open *first;
    enum wh_purpose purpose; /* of its first link */
    enum wh_doom doom;
    enum wh_op op; /* of its last link, if that has a resource */
    /* The last who could have ended it, and where that did so before. Either may be NULL. */
    const struct wh_actor *waker;
    const struct wh_stack *waker_stack;
    bool waker_ended;
    bool waker_left;            /* it is an executor's worker, and its task has ended */
    bool is_guess;              /* nothing ties the waker to it but the time at which that ended */
    const struct wh_open *loan; /* what the last has itself borrowed from what it waits for */
    union wh_draft chain;       /* only its last links, if it is too long */
};

static inline const struct wh_link *wh_hang_end(const struct wh_hang *hang)
{
    return &hang->chain.part.links[hang->chain.part.length - 1];
}

/* `wait` is the chain's last, and all of that has stood for `stood_ns`. Also finds the waker. */
enum wh_doom wh_doom_of(const struct wh_census *census, struct wh_hang *hang,
                        const struct wh_open *wait, uint64_t stood_ns);
/* Gives the finding its summary and advice. */
void wh_describe_hang(struct wh_finding *finding, const struct wh_hang *hang);

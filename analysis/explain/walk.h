/* Explains waits by following their wakers. */
#pragma once

#include "analysis/explain/explanation.h"

enum {
    /* With this many instants looked at, a share is within about 1%. */
    WH_MOST_INSTANTS = 4096
};

/*
 * Adds what the actor's time from `from_ns` to `to_ns` went on: a wait, or any other period. Where
 * it waited, the time is charged to what the lock's holder or the wait's waker was doing then, and
 * so on up to an actor that did not wait, or a gap.
 *
 * With a `grain_ns` of 1 the parts add up to the period. A larger one bounds the work: it looks at
 * one instant in that many, each of which stands for a grain.
 */
void wh_explain(struct wh_explanation *explanation, const struct wh_actor *actor, uint64_t from_ns,
                uint64_t to_ns, uint64_t grain_ns);

struct wh_instant {
    uint64_t at_ns, until_ns; /* all is the same until then */
    /* The wait or the work behind each link, or NULL. */
    const struct wh_example *seen[WH_LONGEST_CHAIN];
    union wh_draft chain;
};

/* One step of the same, which goes no further than `to_ns`. */
void wh_explain_instant(struct wh_instant *explained, const struct wh_actor *actor, uint64_t at_ns,
                        uint64_t to_ns);

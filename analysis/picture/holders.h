/* Who had the lock or the GIL during a wait, in whichever process. */
#pragma once

#include "analysis/picture/timeline.h"

struct wh_holder {
    const struct wh_actor *actor;
    uint64_t time_ns;             /* of the wait */
    uint64_t estimated_ns;        /* the part of that in holds that have no example */
    const struct wh_bar *longest; /* of its recorded holds, by their part of the wait; or NULL */
};

/* The recorded wait that a hold has most in common with. */
struct wh_kept_waiting {
    const struct wh_actor *actor;
    uint64_t time_ns;
};

struct wh_holders;
/* `timelines` has one for each process, in their order, and must outlive the result. */
struct wh_holders *wh_holders_new(const GPtrArray *timelines);
void wh_holders_free(struct wh_holders *holders);
typedef struct wh_holders wh_holders;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_holders, wh_holders_free)

/* New struct wh_holder, longest first. Together they have at most the wait's time. */
GArray *wh_holders_of(struct wh_holders *holders, const struct wh_example *wait);
/* NULL if no recorded wait met that hold. */
const struct wh_kept_waiting *wh_kept_waiting_by(const struct wh_holders *holders,
                                                 const struct wh_bar *hold);

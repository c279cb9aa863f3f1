/* Time, added up by actor. */
#pragma once

#include "analysis/findings/finding.h"

struct wh_times {
    GArray *parties; /* struct wh_party, without stacks */
    GHashTable *positions;
    uint64_t total_ns; /* with the time of unknown actors */
};

struct wh_times *wh_times_new(void);
void wh_times_free(struct wh_times *times);
typedef struct wh_times wh_times;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_times, wh_times_free)

void wh_times_add(struct wh_times *times, const struct wh_actor *actor, uint64_t time_ns);
uint64_t wh_times_get(const struct wh_times *times, const struct wh_actor *actor);
/* The largest time of any one actor. */
uint64_t wh_times_most(const struct wh_times *times);
/* NULL unless just one actor has any. */
const struct wh_actor *wh_times_sole_actor(const struct wh_times *times);
/* Each actor's time in these struct wh_tally. */
struct wh_times *wh_times_of(const GPtrArray *tallies);
/* Each actor's wait for a resource by one op. */
struct wh_times *wh_wait_times(const struct wh_resource *resource, enum wh_op op);

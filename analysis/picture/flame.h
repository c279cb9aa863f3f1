/* The call trees behind flame graphs. */
#pragma once

#include "analysis/model/model.h"

struct wh_flame {
    const struct wh_function *function; /* NULL at a root */
    const struct wh_flame *parent;
    GPtrArray *children; /* struct wh_flame, by name */
    /* Each includes the children's. */
    uint64_t time_ns[WH_STATES], total_ns, caused_ns;
};

struct wh_flames {
    struct wh_flame *all;  /* every thread's stacks in one tree */
    GHashTable *by_thread; /* to the root of each chosen thread that has samples */
    GHashTable *nodes;
};

struct wh_flames *wh_flames_new(const struct wh_recording *recording, GHashTable *chosen_actors);
void wh_flames_free(struct wh_flames *flames);

typedef struct wh_flames wh_flames;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_flames, wh_flames_free)

/* The most that it can measure in any graph; never more than its parent's. */
static inline uint64_t wh_flame_weight(const struct wh_flame *flame)
{
    return MAX(flame->total_ns, flame->caused_ns);
}

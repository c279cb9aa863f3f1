/* The call trees behind flame graphs. */
#pragma once

#include "analysis/model/model.h"

/* What a graph can show. */
enum wh_flame_measure {
    WH_FLAME_TOTAL,
    WH_FLAME_CAUSED, /* the wait that a stack caused, of which the next two are parts */
    WH_FLAME_CAUSED_LOCK_WAIT,
    WH_FLAME_CAUSED_GIL_WAIT,
    WH_FLAME_FIRST_STATE,
    WH_FLAME_MEASURES = WH_FLAME_FIRST_STATE + WH_STATES,
};

struct wh_flame_line {
    uint32_t line;
    unsigned measures; /* a bit for each in which it has time */
};

struct wh_flame {
    const struct wh_function *function; /* NULL at a root */
    const struct wh_flame *parent;
    GPtrArray *children;                 /* struct wh_flame, by name */
    GArray *lines;                       /* struct wh_flame_line: where its function was */
    uint64_t time_ns[WH_FLAME_MEASURES]; /* with the children's */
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
    return MAX(flame->time_ns[WH_FLAME_TOTAL], flame->time_ns[WH_FLAME_CAUSED]);
}

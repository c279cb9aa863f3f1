/* Pools: threads whose names differ only in their numbers. */
#pragma once

#include "analysis/model/model.h"

enum {
    WH_SMALLEST_POOL = 3
};

struct wh_pool {
    struct wh_thread sum; /* only the states, an id, and a name with a * for the number */
    uint64_t life_ns;
    uint32_t size;
};

/* `pools` (struct wh_pool, oldest first) holds every thread of the process, most of them alone. */
struct wh_pooling {
    GPtrArray *pools;
    GHashTable *pool_of;  /* by thread */
    GPtrArray *blockages; /* struct wh_blockage between the pools' `sum`s, longest first */
};

/* With `unfold`, every thread is a pool by itself. */
struct wh_pooling *wh_pool_threads(const struct wh_process *process, bool unfold);
void wh_pool_merge(struct wh_pool *into, const struct wh_pool *from);
int wh_pool_compare(const void *a, const void *b); /* for a GPtrArray, busiest first */
void wh_pooling_free(struct wh_pooling *pooling);

typedef struct wh_pooling wh_pooling;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_pooling, wh_pooling_free)

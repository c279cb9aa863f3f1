/* Who could end each kind of wait: the edges of the wait graph. */
#pragma once

#include "analysis/findings/wait_graph.h"

/* A Condition's wait is recorded on its lock too, but is no wait for that lock. */
static inline bool wh_awaits_lock(const struct wh_open *wait)
{
    return wait->resource->category == WH_CATEGORY_LOCK && wait->op == WH_OP_ACQUIRE;
}

/* Whether it is the wait of Python's exit for the threads that are no daemons. */
static inline bool wh_joins_at_exit(const struct wh_open *wait)
{
    return wait->op == WH_OP_JOIN && wh_library_frame(wait->stack, "/threading.py", "_shutdown");
}

/* The hold or loan by which `actor` keeps `wait` waiting, or NULL. */
const struct wh_open *wh_hold_behind(const struct wh_wait_graph *graph, const struct wh_open *wait,
                                     const struct wh_actor *actor);

/* Also marks the nodes that are stuck. */
void wh_link_dependencies(struct wh_wait_graph *graph);

/*
 * A task that is suspended with one of its thread's locks is that lock's keeper. The thread still
 * owns it, but the keeper is who others wait for.
 */
#pragma once

#include "tracer/state/thread.h"

static inline bool wh_keeps(const struct wh_live_keeper *keeper, const struct wh_hold *hold)
{
    return WH_LOAD(keeper->id) && keeper->instance_id == hold->instance_id &&
           keeper->start_ns == hold->start_ns;
}

/* Of a hold where it lies, and not of a copy. NULL if it has none, or is NULL. */
static inline const struct wh_live_keeper *wh_keeper_of(const struct wh_hold *hold)
{
    if (WH_LIKELY(!WH_LOAD(wh_has_keepers)) || !wh_slab_has(&wh_threads, hold))
        return NULL;
    const struct wh_live_thread *thread =
        wh_slab_record(&wh_threads, wh_slab_number(&wh_threads, hold));
    size_t slot = ((uintptr_t)hold - (uintptr_t)thread->actor.holds) / sizeof *hold;
    return slot < WH_MOST_KEPT && wh_keeps(&thread->tasks.keepers[slot], hold)
               ? &thread->tasks.keepers[slot]
               : NULL;
}

static inline uint32_t wh_keeper_or(const struct wh_hold *hold, uint32_t owner)
{
    const struct wh_live_keeper *keeper = wh_keeper_of(hold);
    return keeper && owner ? keeper->id : owner;
}

/* An actor's waits. */
#pragma once

#include "tracer/state/actor.h"

/* The clock's step with no session, and so how much later than its `start_ns` a wait may begin. */
#define WH_DORMANT_TICK_NS (50 * WH_MILLISECOND)

/* `wait` is the actor's or its thread's for the GIL, and must not be open. */
void wh_wait_begin(struct wh_live_actor *actor, struct wh_wait *wait,
                   const struct wh_awaited *awaited, uint64_t now);
/* Does nothing if the wait is not open. One for a Python call that goes on is only paused. */
void wh_wait_end(struct wh_live_actor *actor, struct wh_wait *wait, uint64_t now, bool gave_up);
/* Stops an open wait that may go on, and gives a copy by which any thread can end it after all. */
struct wh_wait wh_wait_suspend(struct wh_live_actor *actor, uint64_t now);
void wh_wait_conclude(struct wh_wait *suspended, bool gave_up);
/* Before a native wait. False if it is part of a Python call's wait, which covers it. */
bool wh_wait_make_way(struct wh_live_actor *actor, uint64_t now);

/* Starts the wait that the thread's Python call announced, now that it is about to block. */
void wh_intent_block(struct wh_live_actor *actor, uint64_t now);

/*
 * A wait that is a loop of tries and sleeps. It is open during each sleep, and counted once. That
 * it has been given up shows only in that no more follows, so the recorder may be the one to end
 * it.
 */
#pragma once

#include "tracer/state/actor.h"

/* The most that lies between a try and its sleep, or a sleep and the next try. */
#define WH_RETRY_GAP_NS (100 * WH_MILLISECOND)

/* These go round a sleep. `is_afresh` if it cannot be part of the last wait. */
void wh_retry_sleep(struct wh_live_actor *actor, const struct wh_awaited *awaited, bool is_afresh,
                    uint64_t now);
void wh_retry_wake(struct wh_live_actor *actor, uint64_t now);
/* After a try. Either does nothing unless that is what the actor is trying for. */
void wh_retry_refused(struct wh_live_actor *actor, const struct wh_instance *instance);
void wh_retry_succeeded(struct wh_live_actor *actor, const struct wh_instance *instance);
/* Ends the actor's, if it has not slept since then. Any thread may call it. */
void wh_retry_lapse(struct wh_live_actor *actor, uint64_t before_ns);

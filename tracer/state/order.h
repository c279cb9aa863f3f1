/* The orders in which threads take locks, each noted once in a while. */
#pragma once

#include "tracer/state/actor.h"

void wh_order_check(struct wh_live_actor *actor, const struct wh_instance *lock,
                    struct wh_live_usage *usage, uint32_t stack);
/* Makes every order new again, for a trace that starts later. */
void wh_orders_forget(void);

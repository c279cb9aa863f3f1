/* The orders in which threads take locks, each noted once in a while. */
#pragma once

#include "tracer/state/records.h"

/* Summed over a thread's holds, these identify the set. */
static inline uint64_t wh_order_term(uint32_t instance)
{
    return wh_mix(1, instance);
}

void wh_order_check(struct wh_thread *self, const struct wh_lock *lock, struct wh_usage *usage,
                    uint32_t stack);
/* Makes every order new again, for a trace that starts later. */
void wh_orders_forget(void);

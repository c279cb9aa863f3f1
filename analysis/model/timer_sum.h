/* A timer while it is being added up. */
#pragma once

#include "analysis/model/ledger.h"
#include "probes/durations.h"

struct wh_timer_sum {
    struct wh_timer timer; /* first, so that a timer leads to its sum */
    uint32_t id;
    struct wh_durations *durations; /* NULL until a call has ended */
    GHashTable *waits, *culprits;
    struct wh_timer_sum *merged;
};

struct wh_timer_sum *wh_timer_sum_new(void);
/* Adds all but the buckets, and returns the sum's durations. */
struct wh_durations *wh_timer_sum_add(struct wh_timer_sum *sum, const struct wh_durations *more);
void wh_timer_offer_slowest(GArray *slowest, const struct wh_timed *timed);

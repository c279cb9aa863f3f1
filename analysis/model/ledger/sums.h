/*
 * Counts and times, added up under the ids of their events.
 *
 * Most events of a busy trace end here, under keys too many for the CPU's caches. A GHashTable
 * then stalls three times on each, which took a fifth of a report's time. This keeps a sum
 * beside its key, and adds only once it has had time to fetch them.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* It has no padding, so that it can be compared as bytes. */
struct wh_sum_key {
    uint32_t resource, thread, stack;
    uint32_t other; /* a second thread or resource, or a timer */
    uint32_t other_stack;
    /* In a loop's sample, `gave_up` says that the callback was a long one. */
    uint32_t op : 4, cause : 4, state : 4, activity : 4, gave_up : 1;
    uint32_t type : 15; /* of the events, or WH_SUM_HAND_OFF; never 0 */
};

struct wh_sum {
    struct wh_sum_key key;
    uint64_t count, time_ns;
};

struct wh_sums *wh_sums_new(void);
void wh_sums_add(struct wh_sums *sums, const struct wh_sum *more);
/* Gives each in turn, from `*at` 0, and then NULL. They have no order, and a key can come again. */
const struct wh_sum *wh_sums_next(const struct wh_sums *sums, size_t *at);
size_t wh_sums_count(const struct wh_sums *sums); /* roughly; it never falls */
void wh_sums_free(struct wh_sums *sums);

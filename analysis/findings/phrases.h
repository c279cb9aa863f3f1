/* The parts that the findings' sentences share. Each returns a new string. */
#pragma once

#include "analysis/findings/finding.h"

#define WH_ADVICE_ON_LOST_TASK                                                               \
    "Find out why that task ended. An executor keeps an exception in the future, and shows " \
    "nothing until result() is called."
#define WH_ADVICE_ON_POOL_SIZE \
    "Make the pool larger only if what is behind it can take more at once."

/* "a, b and 3 more" */
char *wh_name_parties(const struct wh_parties *parties);
/* "cache_lock", "the GIL", "the import lock of json" */
char *wh_name_resource(const struct wh_resource *resource);
/* The same, but "the lock of jobs" for a queue that has locks of its own */
char *wh_name_lock(const struct wh_resource *resource);
/* What a wait by `op` is for: "an item of jobs", "room in jobs", "cache_lock" */
char *wh_name_awaited(const struct wh_resource *resource, enum wh_op op);
/* " at app.py:12" for the worst party, or "" */
char *wh_at_place(const struct wh_parties *parties);
/* " while sleeping at app.py:12", or as much of that as is known of the culprits */
char *wh_while_doing(const struct wh_finding *finding);
/* "a and b waited 1.20 s in all" */
char *wh_victims_waited(const struct wh_finding *finding);
/* `lead` and " the recording ended", or the window; "" if the worst wait had ended before */
char *wh_if_unfinished(const struct wh_finding *finding, const char *lead);
/* Appends to a sentence or an advice. */
void wh_append(char **text, const char *format, ...) G_GNUC_PRINTF(2, 3);

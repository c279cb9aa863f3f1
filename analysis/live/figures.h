/* What the live view, its metrics and the trigger all ask of a report's resources and loops. */
#pragma once

#include "analysis/model/model.h"

/* Whether it is used and has holders: the GIL, a lock, or something that lends. */
bool wh_counts_as_lock(const struct wh_resource *resource);
/* The op by which one of those is waited for. */
enum wh_op wh_lock_op(const struct wh_resource *lock);
/* From outside, only the holds that a look happened to see are timed. */
bool wh_has_hold_time(const struct wh_resource *lock);

bool wh_counts_as_queue(const struct wh_resource *resource);
bool wh_has_depth(const struct wh_resource *queue);

/* At the report's end. */
unsigned wh_count_waiters(const struct wh_resource *resource, enum wh_op op);
/* Likewise: those who took an item and have not come back for the next. */
unsigned wh_count_busy_workers(const struct wh_resource *queue);

/* Where its longest callback was, or else where it was most; NULL if that is unknown. */
const struct wh_stack *wh_where_loop_lags(const struct wh_loop *loop);

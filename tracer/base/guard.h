/* The tracer's own short critical sections, and the flag that keeps it out of its own hooks. */
#pragma once

#include "tracer/base/common.h"

/* While set, hooks on this thread pass straight through. Signal handlers read it. */
extern __thread volatile bool wh_busy;

struct wh_guard {
    uint32_t *word;
    bool was_busy;
};

struct wh_guard wh_guard_take(const void *record);
void wh_guard_drop(const struct wh_guard *guard);

/* Guards a record until the end of the scope. Records share locks, so guards never nest. */
#define WH_GUARD(record)                                                          \
    __attribute__((cleanup(wh_guard_drop), unused)) const struct wh_guard guard = \
        wh_guard_take(record)

/* In a forked child, frees the guards of threads that did not come along. */
void wh_guards_reset(void);

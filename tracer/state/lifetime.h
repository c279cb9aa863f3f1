/* How threads come to be traced, and end. */
#pragma once

#include "tracer/state/thread.h"

/* Whether Python is exiting, which stops daemon threads wherever they are. NULL if unknown. */
extern bool (*wh_is_exiting)(void);

bool wh_threads_start(void);

/* A record for a thread about to start, or NULL past the limit. */
struct wh_live_thread *wh_thread_reserve(void);
/* Makes the record this thread's, until it exits. */
void wh_thread_attach(struct wh_live_thread *thread);
struct wh_live_thread *wh_thread_adopt(void);
void wh_thread_free(struct wh_live_thread *thread);
/* Ended threads whose last totals are not out yet. */
uint32_t wh_threads_ended(void);

/* This thread's record, or NULL where the caller must pass through. */
static inline struct wh_live_thread *wh_current(void)
{
    if (WH_UNLIKELY(wh_busy))
        return NULL;
    return WH_LIKELY(wh_self) ? wh_self : wh_thread_adopt();
}

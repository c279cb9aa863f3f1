/* Each interpreter's GIL: who has it, who wants it, and whom to blame. */
#pragma once

#include "tracer/state/thread.h"

/* The end of CPython's struct _gil_runtime_state, the same from 3.2 on. */
struct wh_gil_layout {
    unsigned long interval_us;
    const void *last_holder;
    int locked;
    unsigned long switch_number;
    pthread_cond_t cond;
    pthread_mutex_t mutex;
    pthread_cond_t switch_cond;
    pthread_mutex_t switch_mutex;
};

struct wh_gil {
    const struct wh_gil_layout *layout; /* NULL while the slot is free */
    struct wh_instance *instance;
    uint64_t interval_ns;
    bool drop_requested;
};

enum {
    WH_MOST_GILS = 256
};

extern struct wh_gil wh_gils[WH_MOST_GILS];
extern uint32_t wh_gil_count;

/* The main interpreter's, which hooks ask about before anything else. */
#define WH_MAIN_GIL (&wh_gils[0])

static inline bool wh_gil_has_part(const struct wh_gil *gil, const void *part)
{
    return (uintptr_t)part - (uintptr_t)WH_LOAD(gil->layout) < sizeof(struct wh_gil_layout);
}

/* The GIL that a mutex or condition variable is part of, or NULL. */
static inline struct wh_gil *wh_gil_of(const void *part)
{
    for (uint32_t i = 0; i < WH_LOAD(wh_gil_count); i++)
        if (wh_gil_has_part(&wh_gils[i], part))
            return &wh_gils[i];
    return NULL;
}

void wh_gil_created(struct wh_live_thread *self, const struct wh_gil_layout *layout);
void wh_gil_destroyed(struct wh_live_thread *self, struct wh_gil *gil);

/* These run inside the GIL's own mutex. */
void wh_gil_wanted(struct wh_live_thread *self, struct wh_gil *gil);
/* `stack` is the thread's, if it had to wait or others are waiting. */
void wh_gil_taken(struct wh_live_thread *self, struct wh_gil *gil, uint32_t stack);
void wh_gil_dropped(struct wh_live_thread *self, struct wh_gil *gil, uint32_t stack);
/* The same where nobody waits and nothing was long. Otherwise no change, and they return false. */
bool wh_gil_taken_simply(struct wh_live_thread *self, struct wh_gil *gil);
bool wh_gil_dropped_simply(struct wh_live_thread *self, struct wh_gil *gil);
/* The thread, having dropped the GIL on request, has seen another take it. */
void wh_gil_handed_over(struct wh_live_thread *self);
/* After such a drop, it is about to lock the GIL's mutex again. */
void wh_gil_approached(struct wh_live_thread *self);

/* Charges the waiters so far to the holder, without a drop. */
void wh_gil_settle(struct wh_instance *lock, struct wh_live_thread *holder, uint64_t now);
/* How long a waiter must be kept out for it to be a stall. */
uint64_t wh_gil_stall_ns(const struct wh_instance *lock);

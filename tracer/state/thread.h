/* Threads: their lives, and the one state that each is in. */
#pragma once

#include "tracer/base/guard.h"
#include "tracer/state/records.h"

extern struct wh_slab wh_threads;
extern __thread struct wh_live_thread *wh_self;

#define WH_EACH_THREAD(thread) WH_SLAB_EACH(struct wh_live_thread, thread, wh_threads)

/* Whether threads are traced: not before Python starts, nor in a child that has not run it yet. */
extern bool wh_tracing;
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

/* The same, but NULL for a thread that has no record yet. */
static inline struct wh_live_thread *wh_current_if_known(void)
{
    return WH_LIKELY(!wh_busy) ? wh_self : NULL;
}

static inline void wh_leave(const void *unused)
{
    (void)unused;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    wh_busy = false;
}

static inline bool wh_enter(void)
{
    wh_busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

/* Keeps signal handlers out of the records until the end of the scope. Needs wh_current(). */
#define WH_INSIDE __attribute__((cleanup(wh_leave), unused)) const bool inside = wh_enter()

struct wh_live_thread *wh_thread_by_handle(pthread_t handle);
/* The end of a joined thread, if its record is still there. */
struct wh_waker wh_thread_ending(pthread_t handle, uint64_t since_ns);
void wh_thread_rename(struct wh_live_thread *thread, const char *name, bool from_python,
                      bool daemon);

/* Whether the present state began less than a millisecond before `now`, and not after it. */
static inline bool wh_thread_state_is_young(const struct wh_live_thread *self, uint64_t now)
{
    return WH_LIKELY(now - self->state_since_ns < WH_MILLISECOND);
}

/* For a young state: an older one is worth a reading of the CPU clock and an event. */
static inline void wh_thread_change_state(struct wh_live_thread *self, enum wh_state from,
                                          enum wh_state to, uint64_t now)
{
    wh_stopwatch_stop(&self->times[from], now);
    wh_stopwatch_start(&self->times[to], now);
    WH_STORE(self->state, to);
    self->state_since_ns = now;
}

/* Moves to the state that has_gil and the open waits imply. */
void wh_thread_update_state(struct wh_live_thread *self, uint64_t now);
/* Starts the thread's life and totals at `now`. */
void wh_thread_begin_life(struct wh_live_thread *self, uint64_t now);
/* The mark that follows `mark`, given a new reading of the thread's CPU clock. */
struct wh_cpu_mark wh_thread_next_mark(const struct wh_live_thread *thread, struct wh_cpu_mark mark,
                                       uint64_t cpu_ns, uint64_t now);

/* Timers: the durations of chosen functions and of spans, and what they waited for. */
#pragma once

#include "probes/durations.h"
#include "tracer/state/batch.h"
#include "tracer/state/profile/profile.h"

enum {
    WH_TIMER_NAME_SIZE = 256
};

/* A timed() block's own share of a timer. */
struct wh_watcher {
    struct wh_live_timer *timer;
    struct cds_hlist_node link; /* its `prev` is NULL once it is stopped */
    struct wh_durations durations;
};

struct wh_live_timer {
    struct wh_timer_event definition;
    struct wh_timer_event emitted; /* the recorder's */
    const void *identity;
    bool always; /* chosen by --time, so it runs with no watcher */
    char name[WH_TIMER_NAME_SIZE];

    /* Under WH_GUARD(timer). */
    struct cds_hlist_head watchers;
    struct wh_durations durations; /* since the last keyframe */
};

struct wh_span {
    struct wh_live_thread *thread;
    uint32_t thread_id;
    uint32_t forks;
    struct wh_live_timer *timer;
    struct wh_open_timer *open;
    struct wh_reading start;
};

extern struct wh_slab wh_timers;

bool wh_timers_start(void);
void wh_timers_after_fork(void);

/* Finds or makes the timer with this name and `identity`. NULL past the limit. */
struct wh_live_timer *wh_timer_get(const char *name, bool span, const void *identity);

void wh_timer_enter(struct wh_live_profile *profile, struct wh_live_timer *timer);
void wh_timer_leave(struct wh_live_profile *profile, struct wh_live_timer *timer);
/* Leaves the thread's timed calls unfinished, since their returns will not be seen. */
void wh_timers_abandon(struct wh_live_profile *profile);

/* Spans can end in any order. Returns false if this one is left out. */
bool wh_span_begin(struct wh_live_profile *profile, const char *name, struct wh_span *span);
void wh_span_end(struct wh_live_profile *profile, const struct wh_span *span);

/* NULL past the limit. */
struct wh_watcher *wh_watcher_add(struct wh_live_timer *timer);
/* Its durations are then still, until it is freed. */
void wh_watcher_stop(struct wh_watcher *watcher);
void wh_watcher_free(struct wh_watcher *watcher);

void wh_timers_tally_open(const struct wh_wait *wait, struct wh_tally_key key, uint64_t time_ns);

/* Tallies time of a wait under each timer that is open in the waiting thread. */
static inline void wh_timers_tally(const struct wh_wait *wait, const struct wh_tally_key *key,
                                   uint64_t time_ns)
{
    if (WH_UNLIKELY(WH_LOAD(wh_timers.used)))
        wh_timers_tally_open(wait, *key, time_ns);
}

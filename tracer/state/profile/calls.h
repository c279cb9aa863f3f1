/* Counts every call of a thread, by caller. The recorder reads the rows meanwhile, with no lock. */
#pragma once

#include "tracer/base/clock.h"
#include "tracer/state/profile/profile.h"

struct wh_call_row {
    uint32_t caller;
    uint32_t function;
    uint32_t running; /* open calls of this pair */
    uint16_t slot;    /* the function's, in the profile's `running` */
    bool builtin;
    struct wh_call_row *next_in_bucket;
    uint64_t calls, primitive_calls, pair_primitive_calls;
    uint64_t self_ns, self_wait_ns, self_cost_ns, self_off_core_ns;
    /* These run on the clocks of a wh_moment, and on the profile's cost. */
    wh_stopwatch total, total_wait, total_cost, pair_total, pair_wait;

    struct wh_call_row *next; /* of the same thread */
    struct wh_call_tally_event emitted;
};

/* How many reasons there are to count: --calls, and each open profile() block. */
extern uint32_t wh_counting;

bool wh_calls_start(void);
void wh_calls_free(struct wh_live_profile *profile);

/* A `function` of 0 is not counted, nor is anything that it calls. */
void wh_call_enter(struct wh_live_profile *profile, uint32_t function, enum wh_call_kind kind);
void wh_call_leave(struct wh_live_profile *profile, bool builtin);
/* Ends the thread's open calls at its last event, since their returns will not be seen. */
void wh_calls_abandon(struct wh_live_profile *profile);
/* Ends every thread's open calls now. */
void wh_calls_stop(void);

static inline struct wh_moment wh_moment_of(const struct wh_live_thread *thread, uint64_t now)
{
    wh_stopwatch waits = 0;
    for (enum wh_state state = WH_GIL_WAIT; state <= WH_SYNC_WAIT; state++)
        waits += WH_LOAD(thread->times[state]);
    uint64_t held_ns = wh_stopwatch_read(WH_LOAD(thread->times[WH_GIL_HELD]), now);
    return (struct wh_moment){now, wh_stopwatch_read(waits, now), wh_since(held_ns, now)};
}

/* The cost of running a row's function for so long, which before 3.12 is slower while counted. */
static inline uint64_t wh_drag_on(const struct wh_live_profile *profile,
                                  const struct wh_call_row *row, uint64_t held_ns)
{
    return row->builtin ? 0 : held_ns * profile->prices.drag;
}

static inline uint64_t wh_held_between(struct wh_moment start, struct wh_moment end)
{
    return wh_since(wh_since(start.away_ns, end.away_ns), wh_since(start.ns, end.ns));
}

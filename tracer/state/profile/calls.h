/* Counts every call of a thread, by caller. The recorder reads the rows meanwhile, with no lock. */
#pragma once

#include "tracer/base/clock.h"
#include "tracer/state/profile/profile.h"

struct wh_call_row {
    uint32_t caller;
    uint32_t function;
    uint32_t running; /* open calls of this pair */
    bool builtin;
    struct wh_call_row *next_in_bucket;
    uint64_t calls, primitive_calls, pair_primitive_calls;
    uint64_t self_ns, self_wait_ns, self_python_ns;
    /* These run on the clocks of a wh_moment, and on the profile's own counts. */
    wh_stopwatch total, total_wait, total_python, pair_total, pair_wait, nested, nested_builtin;

    struct wh_call_row *next; /* of the same thread */
    struct wh_call_tally_event emitted;
};

/* How many reasons there are to count: --calls, and each open profile() block. */
extern uint32_t wh_counting;
extern struct wh_call_cost_event wh_call_cost;
extern bool wh_call_cost_is_known;

/* How long some fixed work took while that cost was measured, and since. */
extern struct wh_pace {
    uint64_t trial_ns;
    uint64_t later_ns, readings;
} wh_pace;

bool wh_calls_start(void);
void wh_calls_free(struct wh_profile *profile);

/* A `function` of 0 is not counted, nor is anything that it calls. */
void wh_call_enter(struct wh_profile *profile, uint32_t function, bool builtin);
void wh_call_leave(struct wh_profile *profile, bool builtin);
/* Ends the thread's open calls at its last event, since their returns will not be seen. */
void wh_calls_abandon(struct wh_profile *profile);
/* Ends every thread's open calls now. */
void wh_calls_stop(void);

static inline struct wh_moment wh_moment_of(const struct wh_thread *thread, uint64_t now)
{
    wh_stopwatch waits = 0;
    for (enum wh_state state = WH_GIL_WAIT; state <= WH_SYNC_WAIT; state++)
        waits += WH_LOAD(thread->times[state]);
    return (struct wh_moment){now, wh_stopwatch_read(waits, now),
                              wh_stopwatch_read(WH_LOAD(thread->times[WH_GIL_HELD]), now)};
}

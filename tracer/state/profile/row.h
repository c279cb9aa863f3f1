/* A thread's calls of one function from one caller, and the clocks that they run on. */
#pragma once

#include "tracer/base/clock.h"
#include "tracer/state/profile/profile.h"

enum {
    /* So much of the time between two events is mostly theirs, and its drag is in their prices. */
    WH_BRIEF_STRETCH_NS = 300
};

/* What the recorder has seen of a row's instructions. See cpython/profiling/drag.c. */
struct wh_drag_looks {
    uint32_t running, moving; /* looks during which the thread ran, and reached another */
    uint32_t place, stays;    /* of the other looks: the last, and how many before it were alike */
    uint64_t cpu_ns;
};

struct wh_call_row {
    uint32_t caller;
    uint32_t function;
    uint32_t running; /* open calls of this pair */
    uint16_t slot;    /* the function's, in the profile's `running` */
    bool builtin;
    struct wh_call_row *next_in_bucket;
    uint64_t calls, primitive_calls, pair_primitive_calls;
    uint64_t self_ns, self_wait_ns, self_cost_ns, self_off_core_ns;
    /* These run on the clocks of a wh_call_clocks, and on the profile's cost. */
    wh_stopwatch total, total_wait, total_cost, pair_total, pair_wait;

    uint64_t most_dragged_ns; /* of a stretch between two events; 0 if the code has a loop */
    uint32_t dragged_share;   /* of such a stretch, if it has one */
    struct wh_drag_looks looks;

    struct cds_hlist_node link; /* in the profile's `rows` */
    struct wh_call_tally_event emitted;
};

#define WH_EACH_CALL_ROW(row, profile) cds_hlist_for_each_entry_rcu_2(row, &(profile)->rows, link)

static inline struct wh_call_clocks wh_call_clocks_of(const struct wh_live_thread *thread,
                                                      uint64_t now)
{
    wh_stopwatch waits = 0;
    for (enum wh_state state = WH_GIL_WAIT; state <= WH_SYNC_WAIT; state++)
        waits += WH_LOAD(thread->times[state]);
    uint64_t held_ns = wh_stopwatch_read(WH_LOAD(thread->times[WH_GIL_HELD]), now);
    return (struct wh_call_clocks){now, wh_stopwatch_read(waits, now), wh_since(held_ns, now)};
}

/* The part of a long stretch that went to brief instructions, which are the ones that drag. */
static inline uint64_t wh_dragged_ns(const struct wh_call_row *row, uint64_t held_ns)
{
    uint64_t most_ns = WH_LOAD(row->most_dragged_ns);
    if (!most_ns)
        return WH_BRIEF_STRETCH_NS +
               ((held_ns - WH_BRIEF_STRETCH_NS) * WH_LOAD(row->dragged_share) >> WH_PRICE_BITS);
    /* Among brief calls, a long one was only interrupted, which counting makes likelier. */
    bool is_usually_brief = WH_LOAD(row->self_ns) + held_ns <= WH_LOAD(row->calls) * most_ns;
    return is_usually_brief ? held_ns : wh_min(held_ns, most_ns);
}

/* The cost of running a row's function for so long, which before 3.12 is slower while counted. */
static inline uint64_t wh_drag_on(const struct wh_live_profile *profile,
                                  const struct wh_call_row *row, uint64_t held_ns)
{
    if (row->builtin)
        return 0;
    return (WH_LIKELY(held_ns <= WH_BRIEF_STRETCH_NS) ? held_ns : wh_dragged_ns(row, held_ns)) *
           profile->prices.drag;
}

static inline uint64_t wh_held_between(struct wh_call_clocks start, struct wh_call_clocks end)
{
    return wh_since(wh_since(start.away_ns, end.away_ns), wh_since(start.ns, end.ns));
}

/* What a thread keeps for counting its calls and for its timers. It has none until it needs one. */
#pragma once

#include "tracer/state/profile/price.h"
#include "tracer/state/stack.h"
#include "tracer/state/thread.h"

#include <urcu/rcuhlist.h>

enum {
    WH_DEEPEST_CALL = 32768,
    WH_CALL_BUCKET_BITS = 12,
    WH_MOST_OPEN_TIMERS = 64,
};

/* A moment on the usual clock, and on two that run only while the thread waits or lacks the GIL. */
struct wh_call_clocks {
    uint64_t ns;
    uint64_t waited_ns;
    uint64_t away_ns;
};

/* A moment, and the thread's time in each state until then. */
struct wh_reading {
    uint64_t ns;
    uint64_t time_ns[WH_COUNT_OF(state)];
};

struct wh_open_timer {
    uint32_t timer;
    uint32_t depth; /* 0 while the slot is free */
    bool span;
    uint64_t recursive;
    struct wh_reading start; /* of a function; each span carries its own */
};

struct wh_live_profile {
    struct wh_live_thread *thread;
    bool is_trial; /* measures the cost of counting, and is never emitted */

    uint32_t version; /* odd while `top`, `last` and the top row's own time are changing */
    uint32_t depth;
    uint32_t uncounted_depth;
    bool in_event; /* it has read the clock for a call or return, and may yet book that time */
    bool stopped;  /* counting was turned off at `stop`, and the open calls ended then */
    struct wh_call_clocks last, stop;
    struct wh_call_row *top;
    struct cds_hlist_head rows;
    /* Until its state changes, or until the next check, only the usual clock need be read. */
    uint64_t state_since_ns, next_check_ns;
    struct wh_core_mark core_mark;

    uint64_t cost; /* of counting, up to `last`, in the unit of prices */
    uint64_t owed; /* likewise, since `last` */
    struct wh_prices prices;
    int32_t calls_to_pace_check;

    /* Before 3.12: the thread state that has the tracer's profile function. */
    const void *hooked_state;
    bool in_builtin;
    bool in_installer; /* that built-in may be one that installs a profiler */

    uint32_t open_functions;
    uint32_t open_slots; /* ever used */
    struct wh_cpu_mark cpu_mark;
    struct wh_open_timer open[WH_MOST_OPEN_TIMERS];

    struct wh_call_row *buckets[1 << WH_CALL_BUCKET_BITS];
    uint32_t running[WH_MOST_FUNCTIONS]; /* open calls of each function, by its row's `slot` */
    struct wh_call_row *callers[WH_DEEPEST_CALL];
};

/* What counting adds to a call. Each thread sums it as it goes, at the pace that its core has. */
#pragma once

#include "probes/events.h"
#include "tracer/base/common.h"

/* Each of these takes different work to tell of, or to count. */
enum wh_call_kind {
    WH_CALL_FUNCTION,
    WH_CALL_RECURSION,
    WH_CALL_RESUMPTION,
    WH_CALL_RESUMPTION_BY_BUILTIN,
    WH_CALL_BUILTIN,
    WH_CALL_BUILTIN_METHOD,
    /* From 3.12 every call in the source is an event too, whatever it calls. */
    WH_CALL_SITE,
    WH_CALL_SITE_OF_TYPE,
    WH_CALL_KINDS,
};

static inline bool wh_is_builtin_call(enum wh_call_kind kind)
{
    return kind == WH_CALL_BUILTIN || kind == WH_CALL_BUILTIN_METHOD;
}

/* Prices, shares and paces are in fixed point. */
enum {
    WH_PRICE_BITS = 10,
    WH_PRICE_ONE = 1 << WH_PRICE_BITS,
};

/* In nanoseconds, beyond the drag. */
struct wh_price {
    uint32_t inner; /* lands in the function's own time */
    uint32_t outer; /* lands in its caller's */
};

struct wh_prices {
    struct wh_price of[WH_CALL_KINDS];
    uint32_t drag;    /* the share of time in bytecode that is due to counting; 0 from 3.12 */
    uint32_t work_ns; /* how long some fixed work takes at the pace of these prices */
};

/* All 0 unless the trial succeeded. */
extern struct wh_prices wh_trial_prices;
extern bool wh_trial_is_over;
extern bool wh_counts_whole_run;

/* For the trial. With no session it reads a slower clock than a later recording does. */
void wh_prices_note_clock(void);
/* Moves a thread's prices towards a new reading of the fixed work. */
void wh_prices_follow(struct wh_prices *prices, uint64_t work_ns);
/* At the mean pace so far. */
struct wh_call_cost_event wh_prices_summary(void);

/* A thread's clocks, when it last asked whether it had lost its core. */
struct wh_core_mark {
    uint64_t ns, cpu_ns;
    long sleeps;
};

/* Renews this thread's mark. Returns the time since that it was ready to run but had no core. */
uint64_t wh_time_off_core(struct wh_core_mark *mark, uint64_t now);

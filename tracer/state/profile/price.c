#include "tracer/state/profile/price.h"

#include "tracer/base/clock.h"

enum {
    SMOOTHING = 4,
    CLOCK_TRIES = 8,
    CLOCK_READS = 32,
    /* A reading of more than this many times the usual was interrupted. */
    MOST_SLOWING = 2,
};

struct wh_prices wh_trial_prices;
bool wh_trial_is_over;
bool wh_counts_whole_run;

static uint64_t work_sum_ns, readings;

/* Prices of one reading: of the trial's clock if it was the slow one, and what the fast one saves.
 */
static uint64_t slow_clock, clock_saving;

static uint64_t price_of_clock(void)
{
    uint64_t least_ns = UINT32_MAX;
    for (int attempt = 0; attempt < CLOCK_TRIES; attempt++) {
        uint64_t start = wh_exact_now(), end = start;
        for (int i = 0; i < CLOCK_READS; i++)
            end = wh_exact_now();
        least_ns = wh_min(least_ns, wh_since(start, end));
    }
    return least_ns * WH_PRICE_ONE / CLOCK_READS;
}

void wh_prices_note_clock(void)
{
    WH_STORE(slow_clock, WH_LOAD(wh_clock.line) ? 0 : price_of_clock());
}

static void allow_for_clock(void)
{
    uint64_t slow = WH_LOAD(slow_clock) && WH_LOAD(wh_clock.line) ? WH_SWAP(slow_clock, 0) : 0;
    if (slow)
        WH_STORE(clock_saving, wh_since(price_of_clock(), slow));
}

static struct wh_price paced(enum wh_call_kind kind, uint64_t work_ns)
{
    struct wh_price price = wh_trial_prices.of[kind];
    /* A call reads the clock twice, and a site not at all. */
    uint64_t saving = kind < WH_CALL_SITE ? WH_LOAD(clock_saving) : 0;
    uint64_t in_python = saving * (WH_PRICE_ONE - wh_trial_prices.drag) / WH_PRICE_ONE;
    uint64_t inner = wh_since(wh_is_builtin_call(kind) ? saving : in_python, price.inner);
    uint64_t outer = wh_since(in_python, price.outer);
    uint64_t trial_ns = wh_max(wh_trial_prices.work_ns, 1);
    return (struct wh_price){wh_min(inner * work_ns / trial_ns, INT32_MAX),
                             wh_min(outer * work_ns / trial_ns, INT32_MAX)};
}

void wh_prices_follow(struct wh_prices *prices, uint64_t work_ns)
{
    allow_for_clock();
    uint64_t usual_ns = prices->work_ns ?: wh_trial_prices.work_ns;
    if (work_ns > MOST_SLOWING * usual_ns)
        work_ns = usual_ns + usual_ns / SMOOTHING; /* in case it was not */
    work_ns = (usual_ns * (SMOOTHING - 1) + work_ns) / SMOOTHING;
    prices->work_ns = wh_min(work_ns, UINT32_MAX);
    prices->drag = wh_trial_prices.drag;
    for (enum wh_call_kind kind = 0; kind < WH_CALL_KINDS; kind++)
        prices->of[kind] = paced(kind, prices->work_ns);
    WH_ADD(work_sum_ns, work_ns);
    WH_ADD(readings, 1);
}

/* A price is what is left of a cost after the `drag` on the time that it lands in. */
static uint32_t picoseconds(uint64_t price, uint32_t drag)
{
    return wh_min(price * 1000 / (WH_PRICE_ONE - drag), UINT32_MAX);
}

struct wh_call_cost_event wh_prices_summary(void)
{
    uint64_t work_ns = (WH_LOAD(work_sum_ns) + wh_trial_prices.work_ns) / (WH_LOAD(readings) + 1);
    struct wh_price function = paced(WH_CALL_FUNCTION, work_ns);
    struct wh_price builtin = paced(WH_CALL_BUILTIN, work_ns);
    uint32_t drag = wh_trial_prices.drag;
    return (struct wh_call_cost_event){
        .whole_run = wh_counts_whole_run,
        .inner_ps = picoseconds(function.inner, drag),
        .outer_ps = picoseconds(function.outer + paced(WH_CALL_SITE, work_ns).outer, drag),
        .builtin_inner_ps = picoseconds(builtin.inner, 0),
        .builtin_outer_ps = picoseconds(builtin.outer, drag),
        .slowdown_permille = 1000 * WH_PRICE_ONE / (WH_PRICE_ONE - drag),
        .in_tallies = true,
    };
}

uint64_t wh_time_off_core(struct wh_core_mark *mark, uint64_t now)
{
    struct wh_core_mark before = *mark;
    struct wh_thread_clock clock = wh_thread_clock_read();
    *mark = (struct wh_core_mark){now, clock.cpu_ns, clock.sleeps};
    /* A sandbox that counts no preemptions may have too coarse a CPU clock as well. */
    if (!clock.preemptions)
        return 0;
    /* If it also slept, there is no telling which time was which. */
    if (!before.cpu_ns || !mark->cpu_ns || mark->sleeps != before.sleeps)
        return 0;
    return wh_since(wh_since(before.cpu_ns, mark->cpu_ns), wh_since(before.ns, now));
}

/* Works out what counting adds to each kind of call, from the times of a trial. */
#include "tracer/cpython/profiling/trial.h"

#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(const double rounds[WH_TRIAL_ROUNDS])
{
    double sorted[WH_TRIAL_ROUNDS];
    memcpy(sorted, rounds, sizeof sorted);
    qsort(sorted, WH_TRIAL_ROUNDS, sizeof *sorted, ascending);
    return sorted[WH_TRIAL_ROUNDS / 2];
}

static uint32_t fixed_point(double value, uint32_t most)
{
    double scaled = value * WH_PRICE_ONE;
    return scaled > most ? most : scaled > 0 ? (uint32_t)scaled : 0;
}

/* Before 3.12, all bytecode runs more slowly while there is a profile function. */
static uint32_t drag_of(const struct wh_trial *trial)
{
    double shares[WH_TRIAL_ROUNDS];
    for (int round = 0; round < WH_TRIAL_ROUNDS; round++) {
        struct wh_trial_run run = trial->runs[round][WH_BYTECODE_LOOP];
        shares[round] = 1 - run.plain / (run.counted + 1);
    }
    return wh_py_has_monitoring() ? 0 : fixed_point(median(shares), WH_PRICE_ONE - 1);
}

/* The price that makes the counted loop come out as long as the plain one. */
static struct wh_price price_of(const struct wh_trial *trial, enum wh_call_kind kind,
                                const struct wh_prices *prices)
{
    double kept = 1 - (double)prices->drag / WH_PRICE_ONE;
    double wholes[WH_TRIAL_ROUNDS], inners[WH_TRIAL_ROUNDS];
    for (int round = 0; round < WH_TRIAL_ROUNDS; round++) {
        struct wh_trial_run run = trial->runs[round][kind];
        double scale = prices->work_ns / (run.fixed_work + 1) / WH_TRIAL_CALLS;
        double without_drag = (run.counted - run.in_builtins) * kept + run.in_builtins;
        wholes[round] = (without_drag - run.plain) * scale;
        /* A call's own work is taken to lie half in the callee. */
        double own = run.plain - trial->runs[round][WH_BARE_LOOP].plain;
        double inside = wh_is_builtin_call(kind) ? run.in_builtins : run.in_callees * kept;
        inners[round] = (inside - own / 2) * scale;
    }
    uint32_t whole = fixed_point(median(wholes), INT32_MAX);
    uint32_t inner = fixed_point(median(inners), whole);
    return (struct wh_price){inner, whole - inner};
}

static uint32_t whole_of(struct wh_price price)
{
    return price.inner + price.outer;
}

struct wh_prices wh_prices_from(const struct wh_trial *trial)
{
    double works[WH_TRIAL_ROUNDS];
    for (int round = 0; round < WH_TRIAL_ROUNDS; round++)
        works[round] = trial->runs[round][WH_BARE_LOOP].fixed_work;
    struct wh_prices prices = {.drag = drag_of(trial), .work_ns = (uint32_t)median(works)};
    for (enum wh_call_kind kind = 0; kind < WH_CALL_KINDS; kind++)
        prices.of[kind] = price_of(trial, kind, &prices);
    /* The loop of sites enters functions too. Before 3.12 that is all that is told of. */
    struct wh_price *function = &prices.of[WH_CALL_FUNCTION], *site = &prices.of[WH_CALL_SITE];
    if (!wh_py_has_monitoring())
        *function = *site;
    *site = (struct wh_price){.outer = wh_since(whole_of(*function), whole_of(*site))};
    /* In recursion, all the time is a callee's, so the split is unknown and matters little. */
    struct wh_price *recursion = &prices.of[WH_CALL_RECURSION];
    uint32_t whole = wh_since(site->outer, whole_of(*recursion));
    recursion->inner = wh_min(function->inner, whole);
    recursion->outer = whole - recursion->inner;
    return prices;
}

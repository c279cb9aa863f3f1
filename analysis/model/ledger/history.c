/* Keeps the history that analysis/model/history.h describes. */
#include "analysis/model/ledger/take.h"

#include <stdlib.h>

enum {
    MOST_EXAMPLES = 1 << 17, /* shared among the processes */
    LEAST_EXAMPLES = 1 << 10,
};

static const uint64_t LONGEST_PERIOD_NS = WH_SLICE_NS << 24;

/* A request that is not yet known to be slow began no longer ago than this, or is open. */
static const uint64_t RECENT_NS = 250000000;

static struct wh_period period_of(const struct wh_kept_example *example)
{
    uint64_t start_ns = example->sample.start_ns, duration_ns = example->sample.time_ns;
    if (example->type == WH_EVENT_wait) {
        start_ns = example->wait.start_ns;
        duration_ns = example->wait.duration_ns;
    } else if (example->type == WH_EVENT_hold) {
        start_ns = example->hold.start_ns;
        duration_ns = example->hold.duration_ns;
    } else if (example->type == WH_EVENT_stretch) {
        start_ns = example->stretch.start_ns;
        duration_ns = example->stretch.duration_ns;
    } else if (example->type == WH_EVENT_syscall) {
        start_ns = example->syscall.start_ns;
        duration_ns = example->syscall.duration_ns;
    } else if (example->type == WH_EVENT_service) {
        start_ns = example->service.start_ns;
        duration_ns = example->service.duration_ns;
    }
    return (struct wh_period){start_ns, start_ns + duration_ns};
}

static bool meets_slice(const struct wh_kept_example *example, struct wh_slices slices)
{
    struct wh_period period = period_of(example);
    return wh_next_in_slice(slices, period.from_ns) - period.from_ns < wh_length(period);
}

/* Periods that overlap compare as equal. */
static int in_order(const void *first, const void *second)
{
    const struct wh_period *a = first, *b = second;
    return (a->from_ns >= b->to_ns) - (a->to_ns <= b->from_ns);
}

static int longest_first(const void *first, const void *second)
{
    struct wh_period a = period_of(first), b = period_of(second);
    return WH_COMPARE(wh_length(b), wh_length(a));
}

static void prune_aside(struct wh_ledger *ledger, guint most)
{
    GArray *aside = ledger->history.aside;
    g_autoptr(GArray) periods =
        wh_periods_of_slowest(&ledger->requests, wh_minus(ledger->previous_keyframe_ns, RECENT_NS));
    guint kept = 0;
    WH_EACH_IN (const struct wh_kept_example, example, aside) {
        struct wh_period period = period_of(example);
        if (bsearch(&period, periods->data, periods->len, sizeof period, in_order))
            g_array_index(aside, struct wh_kept_example, kept++) = *example;
    }
    g_array_set_size(aside, kept);
    if (kept > most)
        g_array_sort(aside, longest_first);
    ledger->history.aside_kept = g_array_set_size(aside, MIN(kept, most))->len;
}

static void put_aside(struct wh_ledger *ledger, const struct wh_kept_example *example, guint most)
{
    if (!ledger->process.follows_requests)
        return;
    g_array_append_vals(ledger->history.aside, example, 1);
    if (ledger->history.aside->len > ledger->history.aside_kept + most / 2)
        prune_aside(ledger, most);
}

static void halve(struct wh_ledger *ledger, guint most)
{
    struct wh_kept_history *history = &ledger->history;
    history->slices.period_ns *= 2;
    guint kept = 0;
    WH_EACH_IN (const struct wh_kept_example, example, history->examples)
        if (meets_slice(example, history->slices))
            g_array_index(history->examples, struct wh_kept_example, kept++) = *example;
        else
            put_aside(ledger, example, most);
    g_array_set_size(history->examples, kept);
}

/* Waits have examples of their own, with exact times. */
static bool tells_of_work(const struct wh_sample_event *run)
{
    return run->thread && run->start_ns && !wh_is_waiting(run->state);
}

void wh_history_take(struct wh_ledger *ledger, const struct wh_kept_example *example)
{
    struct wh_kept_history *history = &ledger->history;
    history->slices.origin_ns = history->slices.origin_ns ?: ledger->keyframe_ns;
    if (example->type == WH_EVENT_sample && !tells_of_work(&example->sample))
        return;
    guint most = MAX(MOST_EXAMPLES / MAX(ledger->ledgers->all->len, 1), LEAST_EXAMPLES);
    if (meets_slice(example, history->slices))
        g_array_append_vals(history->examples, example, 1);
    else
        put_aside(ledger, example, most);
    while (history->examples->len > most && history->slices.period_ns < LONGEST_PERIOD_NS)
        halve(ledger, most);
}

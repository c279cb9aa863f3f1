/* Keeps the history that analysis/model/history.h describes. */
#include "analysis/model/ledger/take.h"

enum {
    MOST_EXAMPLES = 1 << 17, /* shared among the processes */
    LEAST_EXAMPLES = 1 << 10,
};

static const uint64_t LONGEST_PERIOD_NS = WH_SLICE_NS << 24;

static bool meets_slice(const struct wh_kept_example *example, struct wh_slices slices)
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
    }
    return wh_next_in_slice(slices, start_ns) - start_ns < duration_ns;
}

static void halve(struct wh_kept_history *history)
{
    history->slices.period_ns *= 2;
    guint kept = 0;
    WH_EACH_IN (const struct wh_kept_example, example, history->examples)
        if (meets_slice(example, history->slices))
            g_array_index(history->examples, struct wh_kept_example, kept++) = *example;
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
    if ((example->type == WH_EVENT_sample && !tells_of_work(&example->sample)) ||
        !meets_slice(example, history->slices))
        return;
    g_array_append_vals(history->examples, example, 1);
    guint most = MAX(MOST_EXAMPLES / MAX(ledger->ledgers->all->len, 1), LEAST_EXAMPLES);
    while (history->examples->len > most && history->slices.period_ns < LONGEST_PERIOD_NS)
        halve(history);
}

/* Adds up what each keyframe says of the time since the last. */
#include "analysis/model/durations.h"
#include "analysis/model/ledger/take.h"

#include "probes/buckets.h"

static void take_queue(struct wh_ledger *ledger, const struct wh_queue_tally_event *event)
{
    struct wh_resource_account *account = wh_by_id(ledger->resources, event->resource);
    if (!account)
        return;
    struct wh_queue_totals *queue = &account->queue;
    queue->depth = event->depth;
    queue->max_depth = MAX(queue->max_depth, event->max_depth);
    queue->stay_ns += event->stay_ns;
    queue->full_ns += event->full_ns;
    wh_growth_add(&queue->growth, ledger->previous_keyframe_ns, ledger->keyframe_ns, event->depth,
                  event->stay_ns);
    struct wh_depth reading = {ledger->previous_keyframe_ns, ledger->keyframe_ns, event->depth,
                               event->max_depth, event->full_ns};
    if (queue->depths)
        g_array_append_val(queue->depths, reading);
}

void wh_buckets_take(struct wh_ledger *ledger, struct wh_histogram *histogram, uint64_t longest_ns,
                     struct wh_list buckets, struct wh_list counts)
{
    histogram->longest_ns = MAX(histogram->longest_ns, longest_ns);
    for (uint32_t i = 0; i < MIN(buckets.length, counts.length); i++) {
        if (buckets.items[i] < WH_BUCKETS)
            wh_histogram_add(histogram, buckets.items[i], counts.items[i]);
        else
            ledger->inconsistent++;
    }
}

static void take_histogram(struct wh_ledger *ledger, const struct wh_histogram_event *event)
{
    struct wh_resource_account *account = wh_by_id(ledger->resources, event->resource);
    if (account)
        wh_buckets_take(ledger, &account->histograms[event->measure], event->longest_ns,
                        event->buckets, event->counts);
}

/* A keyframe's samples follow its totals. */
static void take_mix_stack(struct wh_ledger *ledger, const struct wh_sample_event *event)
{
    const struct wh_thread_account *account = wh_by_id(ledger->threads, event->thread);
    if (!account || !account->mixes || !account->mixes->len)
        return;
    struct wh_kept_mix *mix =
        &g_array_index(account->mixes, struct wh_kept_mix, account->mixes->len - 1);
    if (event->count > mix->stack_samples && mix->time_ns[event->state]) {
        mix->stack = event->stack;
        mix->stack_samples = (uint32_t)event->count;
    }
}

static void take_timer(struct wh_ledger *ledger, const struct wh_timer_tally_event *event)
{
    struct wh_timer_account *account = wh_by_id(ledger->timers, event->timer);
    if (!account || !event->count)
        return;
    struct wh_durations more = {
        .count = event->count,
        .recursive = event->recursive,
        .total_ns = event->time_ns,
        .shortest_ns = event->shortest_ns,
        .longest_ns = event->longest_ns,
        .squares = (unsigned __int128)event->squares_high << 64 | event->squares_low,
        .time_ns = {event->gil_held_ns, event->gil_wait_ns, event->lock_wait_ns,
                    event->queue_wait_ns, event->sync_wait_ns, event->nogil_cpu_ns,
                    event->blocked_ns},
    };
    wh_durations_add_tally(&account->durations, &more, event->buckets, event->counts);
}

/* A key has four bits for each. */
G_STATIC_ASSERT((WH_OPS | WH_COUNT_OF(cause) | WH_STATES | WH_COUNT_OF(activity)) < 16);

/* Adds a count and the event's time under a key. */
#define ADD(name, count, ...) \
    wh_sums_add(              \
        ledger->sums,         \
        &(struct wh_sum){{.type = WH_EVENT_##name, __VA_ARGS__}, count, event->name.time_ns})

void wh_tally_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    switch (event->type) {
    case WH_EVENT_wait_tally: {
        const struct wh_wait_tally_event *wait = &event->wait_tally;
        ADD(wait_tally, wait->count, .resource = wait->resource, wait->thread, wait->stack,
            .op = wait->op);
        struct wh_sum_key key = {wait->resource,
                                 wait->waker,
                                 wait->waker_stack,
                                 wh_is_crowded(ledger) ? 0 : wait->thread,
                                 wait->stack,
                                 wait->op,
                                 .gave_up = wait->gave_up,
                                 WH_SUM_HAND_OFF};
        wh_sums_add(ledger->sums, &(struct wh_sum){key, wait->count, wait->time_ns});
        break;
    }
    case WH_EVENT_blame: {
        const struct wh_blame_event *blame = &event->blame;
        ADD(blame, blame->count, .resource = blame->resource, blame->holder, blame->stack,
            blame->waiter, .cause = blame->cause);
        break;
    }
    case WH_EVENT_blame_sample: {
        const struct wh_blame_sample_event *sample = &event->blame_sample;
        ADD(blame_sample, sample->count, .resource = sample->resource, sample->holder,
            sample->stack, sample->waits_for, sample->loan_stack, .op = sample->op, sample->cause,
            sample->state, sample->activity);
        break;
    }
    case WH_EVENT_sample:
        ADD(sample, event->sample.count, .thread = event->sample.thread, event->sample.stack,
            event->sample.role, .state = event->sample.state);
        take_mix_stack(ledger, &event->sample);
        wh_history_take(ledger, &(struct wh_kept_example){event->type, .sample = event->sample});
        break;
    case WH_EVENT_native_sample: {
        const struct wh_native_sample_event *sample = &event->native_sample;
        ADD(native_sample, sample->count, .thread = sample->thread, sample->stack,
            .state = sample->state);
        break;
    }
    case WH_EVENT_loop_sample: {
        const struct wh_loop_sample_event *sample = &event->loop_sample;
        ADD(loop_sample, sample->count, .resource = sample->waits_for, sample->thread,
            sample->stack, sample->loop, sample->base, .state = sample->state, sample->activity,
            .gave_up = sample->is_long);
        break;
    }
    case WH_EVENT_loop:
        wh_loop_take(ledger, &event->loop);
        break;
    case WH_EVENT_callback:
        wh_callback_take(ledger, &event->callback);
        break;
    case WH_EVENT_gc_tally:
        ADD(gc_tally, event->gc_tally.count, .thread = event->gc_tally.thread);
        break;
    case WH_EVENT_timer_wait: {
        const struct wh_timer_wait_event *wait = &event->timer_wait;
        ADD(timer_wait, wait->count, .resource = wait->resource, .other = wait->timer,
            .op = wait->op);
        break;
    }
    case WH_EVENT_timer_blame: {
        const struct wh_timer_blame_event *blame = &event->timer_blame;
        ADD(timer_blame, 0, .resource = blame->resource, blame->holder, blame->stack, blame->timer,
            .cause = blame->cause);
        break;
    }
    case WH_EVENT_timer_tally:
        take_timer(ledger, &event->timer_tally);
        break;
    case WH_EVENT_call_tally:
        wh_calls_take(ledger, &event->call_tally);
        break;
    case WH_EVENT_queue_tally:
        take_queue(ledger, &event->queue_tally);
        break;
    case WH_EVENT_histogram:
        take_histogram(ledger, &event->histogram);
        break;
    case WH_EVENT_load:
        wh_load_add(&ledger->load, &event->load);
        break;
    case WH_EVENT_dropped:
        ledger->dropped.waits += event->dropped.waits;
        ledger->dropped.others += event->dropped.others;
        break;
    case WH_EVENT_stop:
        wh_load_add_stop(&ledger->load, &event->stop);
        break;
    default:
        break;
    }
}

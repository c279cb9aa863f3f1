/* Examples, lock orders and what was open. */
#include "analysis/model/closing/closing.h"
#include "analysis/model/ledger/examples.h"

/* What began before the recording is cut to it, and so still ends when it did. */
#define EXAMPLE(sort, event)                                                                 \
    .type = (sort), .actor = wh_actor_by_id(closing, (event).thread),                        \
    .start_ns = wh_since_start(closing, (event).start_ns),                                   \
    .duration_ns = wh_minus(wh_since_start(closing, (event).start_ns + (event).duration_ns), \
                            wh_since_start(closing, (event).start_ns))

static struct wh_example stretch_of(struct wh_closing *closing,
                                    const struct wh_stretch_event *event)
{
    return (struct wh_example){
        EXAMPLE(WH_EXAMPLE_STRETCH, *event),
        .state = event->state,
        .stack = wh_stack_by_id(closing, event->stack),
        .syscall = wh_suspension_in(closing, event->activity),
    };
}

struct wh_example wh_example_of(struct wh_closing *closing, const struct wh_kept_example *event)
{
    switch (event->type) {
    case WH_EVENT_wait:
        return (struct wh_example){
            EXAMPLE(WH_EXAMPLE_WAIT, event->wait),
            .resource = wh_by_id(closing->resources, event->wait.resource),
            .instance = event->wait.instance,
            .op = event->wait.op,
            .state = event->wait.state,
            .stack = wh_stack_by_id(closing, event->wait.stack),
            .gave_up = event->wait.gave_up,
            .waker = wh_actor_by_id(closing, event->wait.waker),
            .waker_stack = wh_stack_by_id(closing, event->wait.waker_stack),
            .awake_ns =
                event->wait.woken_ns
                    ? wh_minus(event->wait.start_ns + event->wait.duration_ns, event->wait.woken_ns)
                    : 0,
            .earlier_ns =
                wh_minus(event->wait.duration_ns,
                         wh_since_start(closing, event->wait.start_ns + event->wait.duration_ns)),
        };
    case WH_EVENT_hold:
        return (struct wh_example){
            EXAMPLE(WH_EXAMPLE_HOLD, event->hold),
            .resource = wh_by_id(closing->resources, event->hold.resource),
            .instance = event->hold.instance,
            .cause = event->hold.cause,
            .caused_ns = event->hold.caused_ns,
            .stack = wh_stack_by_id(closing, event->hold.stack),
            .running_stack = wh_stack_by_id(closing, event->hold.running_stack),
        };
    case WH_EVENT_sample: {
        struct wh_stretch_event run = {.thread = event->sample.thread,
                                       event->sample.state,
                                       event->sample.start_ns,
                                       event->sample.time_ns,
                                       event->sample.stack};
        return stretch_of(closing, &run);
    }
    case WH_EVENT_syscall:
        return (struct wh_example){
            EXAMPLE(WH_EXAMPLE_STRETCH, event->syscall),
            .state = WH_BLOCKED,
            .stack = wh_stack_by_id(closing, event->syscall.stack),
            .syscall = wh_syscall_of(closing, event->syscall),
        };
    case WH_EVENT_gc:
        return (struct wh_example){
            EXAMPLE(WH_EXAMPLE_GC, event->gc),
            .generation = event->gc.generation,
            .stack = wh_stack_by_id(closing, event->gc.stack),
        };
    default:
        return stretch_of(closing, &event->stretch);
    }
}

/* Frees `examples`. */
static void add_worst(struct wh_closing *closing, GArray *examples)
{
    wh_examples_prune(examples);
    WH_EACH_IN (const struct wh_kept_example, kept, examples) {
        struct wh_example example = wh_example_of(closing, kept);
        GArray *worst = !example.resource                 ? closing->process->worst_gcs
                        : example.type == WH_EXAMPLE_WAIT ? example.resource->worst_waits
                                                          : example.resource->worst_holds;
        g_array_append_val(worst, example);
    }
    g_array_unref(examples);
}

static void add_worst_of_resources(struct wh_closing *closing)
{
    g_autoptr(GHashTable) folds = g_hash_table_new(NULL, NULL); /* examples, by resource */
    WH_EACH_VALUE (const struct wh_resource_account, account, closing->ledger->resources) {
        void *resource = wh_by_id(closing->resources, account->definition.resource);
        GArray *all = g_hash_table_lookup(folds, resource) ?: WH_ARRAY_OF(struct wh_kept_example);
        g_array_append_vals(all, account->waits.examples->data, account->waits.examples->len);
        g_array_append_vals(all, account->holds.examples->data, account->holds.examples->len);
        g_hash_table_insert(folds, resource, all);
    }
    WH_EACH_VALUE (GArray, examples, folds)
        add_worst(closing, examples);
}

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_example *)a)->start_ns,
                      ((const struct wh_example *)b)->start_ns);
}

static int longest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_example *)b)->duration_ns,
                      ((const struct wh_example *)a)->duration_ns);
}

static void add_timeline(struct wh_closing *closing)
{
    WH_EACH_IN (const struct wh_kept_example, kept, closing->ledger->timeline) {
        struct wh_example example = wh_example_of(closing, kept);
        g_array_append_val(closing->process->timeline, example);
    }
    g_array_sort(closing->process->timeline, earliest_first);
}

static void add_order(struct wh_closing *closing, const struct wh_lock_order_event *event)
{
    uint32_t length = event->instances.length;
    struct wh_lock_order *order = g_malloc(sizeof *order + length * sizeof *order->steps);
    order->actor = wh_actor_by_id(closing, event->thread);
    order->episode = event->episode && *event->episode
                         ? wh_intern(closing->process->recording, event->episode)
                         : NULL;
    order->length = length;
    for (uint32_t i = 0; i < length; i++)
        order->steps[i] = (struct wh_lock_step){
            wh_by_id(closing->resources, event->resources.items[i]), event->instances.items[i],
            wh_stack_by_id(closing, event->stacks.items[i])};
    g_ptr_array_add(closing->process->lock_orders, order);
}

static void add_opens(struct wh_closing *closing, GArray *opens, const GArray *kept_opens,
                      uint64_t at_ns)
{
    WH_EACH_IN (const struct wh_kept_open, kept, kept_opens) {
        const struct wh_open_wait_event *event = &kept->event;
        struct wh_open open = {
            .actor = wh_actor_by_id(closing, event->thread),
            .resource = wh_by_id(closing->resources, event->resource),
            .instance = event->instance,
            .start_ns = wh_since_start(closing, event->start_ns),
            .duration_ns = wh_minus(at_ns, event->start_ns),
            .keyframes = kept->keyframes,
            .stack = wh_stack_by_id(closing, event->stack),
            .inferred = event->inferred,
            .op = event->op,
            .state = event->state,
            .timed = event->timed,
            .holder_in_with = event->holder_in_with,
            .holder = wh_actor_by_id(closing, event->holder),
            .holder_stack = wh_stack_by_id(closing, event->holder_stack),
            .executor = event->executor,
            .task = wh_task_by_id(closing, event->role),
            .loan = kept->loan,
            .running_stack = wh_stack_by_id(closing, kept->running_stack),
        };
        bool on_harness_loop = wh_harness_has_loop(closing->process->recording->options.harness,
                                                   open.actor->thread->tid);
        if (on_harness_loop)
            open.task = NULL;
        if (!on_harness_loop || !wh_is_task(open.actor))
            g_array_append_val(opens, open);
    }
}

/* A wait that never ended is in no histogram, and is often the longest. */
static void count_as_longest(const struct wh_open *wait)
{
    enum wh_measure measure;
    if (!wh_measure_of(wait->resource->kind, wait->op, &measure))
        return;
    struct wh_histogram *histogram = &wait->resource->histograms[measure];
    histogram->longest_ns = MAX(histogram->longest_ns, wait->duration_ns);
}

void wh_close_evidence(struct wh_closing *closing)
{
    const struct wh_ledger *ledger = closing->ledger;
    struct wh_process *process = closing->process;
    add_worst_of_resources(closing);
    add_worst(closing, g_array_copy(ledger->gcs.examples));
    g_array_sort(process->worst_gcs, longest_first);
    if (process->worst_gcs->len)
        process->gc.longest_ns =
            g_array_index(process->worst_gcs, struct wh_example, 0).duration_ns;
    add_timeline(closing);
    WH_EACH (const struct wh_event, event, ledger->orders)
        add_order(closing, &event->lock_order);
    WH_EACH (const struct wh_kept_moment, kept, ledger->moments) {
        struct wh_moment *moment = wh_moment_add(process);
        moment->at_ns = wh_since_start(closing, kept->at_ns);
        add_opens(closing, moment->waits, kept->waits, kept->at_ns);
        add_opens(closing, moment->holds, kept->holds, kept->at_ns);
        wh_add_open_syscalls(closing, moment, kept);
    }
    WH_EACH_IN (const struct wh_position_event, event, ledger->positions) {
        struct wh_position position = {wh_actor_by_id(closing, event->thread),
                                       wh_stack_by_id(closing, event->stack), event->state,
                                       event->activity};
        if (position.actor)
            g_array_append_val(process->positions, position);
    }
    const struct wh_moment *last = wh_final_moment(process);
    WH_EACH_IN (struct wh_open, wait, last->waits)
        count_as_longest(wait);
}

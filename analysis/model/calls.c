/* Adds up the tallies of calls. */
#include "analysis/model/ledger.h"

static guint hash_key(const void *pointer)
{
    const struct wh_calls *key = pointer;
    return (g_direct_hash(key->thread) * 2654435761U + g_direct_hash(key->caller)) * 40503U +
           g_direct_hash(key->function);
}

static gboolean same_key(const void *first, const void *second)
{
    const struct wh_calls *a = first;
    const struct wh_calls *b = second;
    return a->thread == b->thread && a->caller == b->caller && a->function == b->function;
}

GHashTable *wh_calls_table_new(void)
{
    return g_hash_table_new(hash_key, same_key);
}

void wh_call_cost_take(struct wh_ledger *ledger, const struct wh_call_cost_event *event)
{
    struct wh_counting *counting = &ledger->process.counting;
    counting->whole_run = event->whole_run;
    counting->in_tallies = event->in_tallies;
    counting->drag = 1 - 1e3 / MAX(event->slowdown_permille, 1000);
    counting->python = (struct wh_call_cost){event->inner_ps / 1e3, event->outer_ps / 1e3};
    counting->builtin =
        (struct wh_call_cost){event->builtin_inner_ps / 1e3, event->builtin_outer_ps / 1e3};
}

static uint64_t whole_ns(double ns)
{
    return (uint64_t)MIN(ns, 1e18);
}

/* For traces whose tallies have counts of nested calls in place of their cost. */
static void estimate_cost(struct wh_calls *sum, const struct wh_call_tally_event *event,
                          const struct wh_counting *counting)
{
    /* A Python function loses the drag's share of all its time, and so of a cost within it. */
    double kept = 1 - counting->drag;
    bool builtin = wh_is_builtin(sum->function);
    struct wh_call_cost cost = builtin ? counting->builtin : counting->python;
    double inner_ns = cost.inner_ns * (builtin ? 1 : kept);
    double outer_ns = cost.outer_ns * (sum->caller && wh_is_builtin(sum->caller) ? 1 : kept);
    double builtins = (double)MIN(event->nested_builtin_calls, event->nested_calls);
    double nested_ns = builtins * (counting->builtin.inner_ns + counting->builtin.outer_ns * kept) +
                       ((double)event->nested_calls - builtins) * kept *
                           (counting->python.inner_ns + counting->python.outer_ns);
    sum->outer_cost_ns += whole_ns((double)event->calls * outer_ns);
    sum->self_cost_ns +=
        whole_ns((double)event->calls * inner_ns + (double)event->self_python_ns * counting->drag);
    sum->total_cost_ns += whole_ns((double)event->primitive_calls * inner_ns + nested_ns +
                                   (double)event->total_python_ns * counting->drag);
}

void wh_calls_take(struct wh_ledger *ledger, const struct wh_call_tally_event *event)
{
    struct wh_calls key = {
        .thread = wh_thread_by_id(ledger, event->thread),
        .caller = wh_function_by_id(ledger, event->caller),
        .function = wh_function_by_id(ledger, event->function),
    };
    if (!key.thread || !key.function)
        return;
    struct wh_calls *sum = g_hash_table_lookup(ledger->calls, &key);
    if (!sum) {
        sum = g_memdup2(&key, sizeof key);
        g_hash_table_add(ledger->calls, sum);
        g_ptr_array_add(ledger->process.counting.calls, sum);
    }
    sum->calls += event->calls;
    sum->self_ns += event->self_ns;
    sum->self_wait_ns += event->self_wait_ns;
    sum->primitive_calls += event->primitive_calls;
    sum->total_ns += event->total_ns;
    sum->total_wait_ns += event->total_wait_ns;
    sum->pair_primitive_calls += event->pair_primitive_calls;
    sum->pair_total_ns += event->pair_total_ns;
    sum->pair_wait_ns += event->pair_wait_ns;
    sum->self_cost_ns += event->self_cost_ns;
    sum->total_cost_ns += event->total_cost_ns;
    sum->self_off_core_ns += event->self_off_core_ns;
    if (!ledger->process.counting.in_tallies)
        estimate_cost(sum, event, &ledger->process.counting);
}

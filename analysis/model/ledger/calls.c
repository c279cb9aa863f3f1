/* Adds up the tallies of calls. */
#include "analysis/model/ledger/take.h"

static bool is_builtin(const struct wh_ledger *ledger, uint32_t id)
{
    const struct wh_function_event *function = wh_by_id(ledger->functions, id);
    return function && g_str_equal(function->file, WH_BUILTIN_FILE);
}

static uint64_t whole_ns(double ns)
{
    return (uint64_t)MIN(ns, 1e18);
}

/* For traces whose tallies have counts of nested calls in place of their cost. */
static void estimate_cost(struct wh_calls *sum, const struct wh_call_tally_event *event,
                          const struct wh_ledger *ledger)
{
    const struct wh_counting *counting = &ledger->counting;
    /* A Python function loses the drag's share of all its time, and so of a cost within it. */
    double kept = 1 - counting->drag;
    bool builtin = is_builtin(ledger, event->function);
    struct wh_call_cost cost = builtin ? counting->builtin : counting->python;
    double inner_ns = cost.inner_ns * (builtin ? 1 : kept);
    double outer_ns = cost.outer_ns * (is_builtin(ledger, event->caller) ? 1 : kept);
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
    struct wh_calls_account key = {event->thread, wh_first_function_id(ledger, event->caller),
                                   .function = wh_first_function_id(ledger, event->function)};
    if (!key.thread || !key.function)
        return;
    struct wh_calls_account *account = g_hash_table_lookup(ledger->distinct_calls, &key);
    if (!account) {
        account = g_memdup2(&key, sizeof key);
        g_hash_table_add(ledger->distinct_calls, account);
        g_ptr_array_add(ledger->calls, account);
    }
    struct wh_calls *sum = &account->sum;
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
    if (!ledger->counting.in_tallies)
        estimate_cost(sum, event, ledger);
}

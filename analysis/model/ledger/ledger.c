#include "analysis/model/ledger/ledger.h"

#include <string.h>

/* For keys that are three numbers in a row. */
static guint hash_three(const void *key)
{
    const uint32_t *numbers = key;
    return (numbers[0] * 2654435761U + numbers[1]) * 40503U + numbers[2];
}

static gboolean same_three(const void *a, const void *b)
{
    return memcmp(a, b, 3 * sizeof(uint32_t)) == 0;
}

static guint hash_function(const void *pointer)
{
    const struct wh_function_event *function = pointer;
    return (g_direct_hash(function->file) * 40503U + g_direct_hash(function->qualname)) * 40503U +
           function->first_line + (guint)function->address;
}

static gboolean same_function(const void *first, const void *second)
{
    const struct wh_function_event *a = first;
    const struct wh_function_event *b = second;
    return a->name == b->name && a->qualname == b->qualname && a->file == b->file &&
           a->first_line == b->first_line && a->build_id == b->build_id && a->address == b->address;
}

static guint hash_order(const void *event)
{
    const struct wh_lock_order_event *order = &((const struct wh_event *)event)->lock_order;
    guint hash = order->thread;
    for (uint32_t i = 0; i < order->instances.length; i++)
        hash = hash * 2654435761U + order->instances.items[i];
    return hash;
}

static gboolean same_order(const void *first, const void *second)
{
    const struct wh_lock_order_event *a = &((const struct wh_event *)first)->lock_order;
    const struct wh_lock_order_event *b = &((const struct wh_event *)second)->lock_order;
    return a->thread == b->thread && a->instances.length == b->instances.length &&
           !memcmp(a->instances.items, b->instances.items, a->instances.length * sizeof(uint32_t));
}

static void free_order(void *event)
{
    wh_free_lists(event);
    g_free(event);
}

static void free_thread(void *pointer)
{
    struct wh_thread_account *account = pointer;
    g_clear_pointer(&account->mixes, g_array_unref);
    g_clear_pointer(&account->laps.list, g_array_unref);
    g_free(account->baseline);
    g_free(account);
}

static void free_resource(void *pointer)
{
    struct wh_resource_account *account = pointer;
    for (size_t i = 0; i < G_N_ELEMENTS(account->histograms); i++)
        wh_histogram_clear(&account->histograms[i]);
    g_clear_pointer(&account->queue.depths, g_array_unref);
    WH_UNREF(g_array, account->waits.examples, account->holds.examples);
    g_free(account);
}

static void free_timer(void *pointer)
{
    struct wh_timer_account *account = pointer;
    g_array_unref(account->slowest);
    g_free(account->durations);
    g_free(account);
}

static void free_usage(void *pointer)
{
    struct wh_usage_account *account = pointer;
    g_clear_pointer(&account->laps.list, g_array_unref);
    g_free(account->baseline);
    g_free(account);
}

static void free_moment(void *pointer)
{
    struct wh_kept_moment *moment = pointer;
    WH_UNREF(g_array, moment->waits, moment->holds, moment->syscalls);
    g_clear_pointer(&moment->survey, g_array_unref);
    g_free(moment);
}

struct wh_ledger *wh_ledger_new(struct wh_ledgers *ledgers)
{
    struct wh_ledger *ledger = g_new(struct wh_ledger, 1);
    *ledger = (struct wh_ledger){
        .ledgers = ledgers,
        .pending = WH_ARRAY_OF(struct wh_event),
        .next = {.waits = WH_ARRAY_OF(struct wh_kept_open),
                 WH_ARRAY_OF(struct wh_kept_open),
                 WH_ARRAY_OF(struct wh_syscall_event)},
        .shared = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .positions = WH_ARRAY_OF(struct wh_position_event),
        .process_calls = WH_ARRAY_OF(struct wh_process_call_event),
        .stills = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .argv = g_ptr_array_new(),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .roles = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .resources = g_hash_table_new_full(NULL, NULL, NULL, free_resource),
        .timers = g_hash_table_new_full(NULL, NULL, NULL, free_timer),
        .functions = g_hash_table_new(NULL, NULL),
        .frames = g_hash_table_new(NULL, NULL),
        .distinct_functions = g_hash_table_new_full(hash_function, same_function, g_free, NULL),
        .distinct_frames = g_hash_table_new_full(hash_three, same_three, NULL, g_free),
        .usages = g_hash_table_new_full(hash_three, same_three, free_usage, NULL),
        .calls = g_ptr_array_new_with_free_func(g_free),
        .orders = g_ptr_array_new_with_free_func(free_order),
        .distinct_calls = g_hash_table_new(hash_three, same_three),
        .distinct_orders = g_hash_table_new(hash_order, same_order),
        .syscalls = g_ptr_array_new_with_free_func(g_free),
        .distinct_syscalls = g_hash_table_new(wh_syscall_hash, wh_syscall_equal),
        .loops = g_hash_table_new_full(NULL, NULL, NULL, wh_loop_account_free),
        .sums = wh_sums_new(),
        .gcs.examples = WH_ARRAY_OF(struct wh_kept_example),
        .history = {WH_ARRAY_OF(struct wh_kept_example), .slices.period_ns = WH_SLICE_NS,
                    .aside = WH_ARRAY_OF(struct wh_kept_example)},
        .requests = wh_kept_requests_new(),
        .timeline = WH_ARRAY_OF(struct wh_kept_example),
        .timed = WH_ARRAY_OF(struct wh_timed_event),
        .moments = g_ptr_array_new_with_free_func(free_moment),
    };
    g_array_set_clear_func(ledger->pending, wh_free_lists);
    return ledger;
}

int64_t wh_ledger_start(const struct wh_ledger *ledger)
{
    int64_t at_ns = INT64_MAX;
    WH_EACH_VALUE (const struct wh_thread, thread, ledger->threads)
        if (thread->measured)
            at_ns = MIN(at_ns, (int64_t)thread->start_ns + ledger->clock_offset_ns);
    return at_ns;
}

void wh_ledger_free(void *pointer)
{
    struct wh_ledger *ledger = pointer;
    WH_UNREF(g_hash_table, ledger->stills, ledger->threads, ledger->resources, ledger->timers,
             ledger->functions, ledger->frames, ledger->distinct_functions, ledger->distinct_frames,
             ledger->usages, ledger->distinct_calls, ledger->distinct_orders);
    WH_UNREF(g_ptr_array, ledger->argv, ledger->calls, ledger->orders, ledger->moments);
    WH_UNREF(g_array, ledger->pending, ledger->next.waits, ledger->next.holds, ledger->gcs.examples,
             ledger->history.examples, ledger->timeline, ledger->timed);
    WH_UNREF(g_hash_table, ledger->distinct_syscalls, ledger->loops);
    g_ptr_array_unref(ledger->syscalls);
    g_array_unref(ledger->next.syscalls);
    WH_UNREF(g_hash_table, ledger->shared, ledger->roles, ledger->tasks);
    WH_UNREF(g_array, ledger->process_calls, ledger->positions);
    g_clear_pointer(&ledger->next.survey, g_array_unref);
    g_array_unref(ledger->history.aside);
    wh_kept_requests_clear(&ledger->requests);
    wh_sums_free(ledger->sums);
    g_free(ledger);
}

/* Keeps the worst waits, holds, collections and timed calls, or all for a timeline, and orders. */
#include "analysis/model/ledger/examples.h"

#include "analysis/model/ledger/take.h"

#include <string.h>

enum {
    SORTS = WH_OPS + WH_COUNT_OF(cause),
    SPARE_EXAMPLES = 128,
    MOST_ORDERS = 100000,
};

struct rank {
    uint32_t thread, sort;
    uint64_t start_ns, duration_ns, caused_ns;
};

#define RANK(event, sort, caused_ns)                                           \
    (struct rank)                                                              \
    {                                                                          \
        (event).thread, sort, (event).start_ns, (event).duration_ns, caused_ns \
    }

static inline struct rank rank_of(const struct wh_kept_example *example)
{
    if (example->type == WH_EVENT_hold)
        return RANK(example->hold, WH_OPS + example->hold.cause, example->hold.caused_ns);
    return example->type == WH_EVENT_wait ? RANK(example->wait, example->wait.op, 0)
                                          : RANK(example->gc, 0, 0);
}

static int worst_first(const void *first, const void *second)
{
    struct rank a = rank_of(first), b = rank_of(second);
    return WH_COMPARE(b.caused_ns, a.caused_ns) ?: WH_COMPARE(b.duration_ns, a.duration_ns) ?: WH_COMPARE(a.start_ns, b.start_ns);
}

guint wh_examples_prune(GArray *examples)
{
    if (examples->len <= 1)
        return examples->len;
    g_array_sort(examples, worst_first);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guint of_sort[SORTS] = {0};
    guint kept = 0;
    WH_EACH_IN (struct wh_kept_example, example, examples) {
        struct rank rank = rank_of(example);
        if (of_sort[rank.sort] >= WH_WORST_KEPT + WH_WORST_THREADS)
            continue;
        bool threads_worst =
            g_hash_table_add(seen, GUINT_TO_POINTER(rank.thread * SORTS + rank.sort));
        if (threads_worst || of_sort[rank.sort] < WH_WORST_KEPT) {
            of_sort[rank.sort]++;
            g_array_index(examples, struct wh_kept_example, kept++) = *example;
        }
    }
    return g_array_set_size(examples, kept)->len;
}

static void offer(struct wh_worst *worst, const struct wh_kept_example *example)
{
    g_array_append_vals(worst->examples, example, 1);
    if (worst->examples->len > 2 * worst->kept + SPARE_EXAMPLES)
        worst->kept = wh_examples_prune(worst->examples);
}

void wh_example_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    struct wh_kept_example example;
    memcpy(&example, event, sizeof example);
    /* Each of these events starts with its thread; a wait or a hold goes on with its resource. */
    if (!example.wait.thread)
        return;
    if (example.type == WH_EVENT_wait || example.type == WH_EVENT_hold) {
        struct wh_resource_account *account = wh_by_id(ledger->resources, example.wait.resource);
        if (!account)
            return;
        offer(example.type == WH_EVENT_wait ? &account->waits : &account->holds, &example);
        wh_history_take(ledger, &example);
    } else if (example.type == WH_EVENT_gc) {
        offer(&ledger->gcs, &example);
    } else if (example.stretch.activity) {
        wh_history_take(ledger, &example); /* a task has no samples of its own */
    }
    if (ledger->ledgers->options.keep_timeline)
        g_array_append_val(ledger->timeline, example);
}

void wh_timed_take(struct wh_ledger *ledger, const struct wh_timed_event *timed)
{
    struct wh_timer_account *account = wh_by_id(ledger->timers, timed->timer);
    if (!account || !timed->thread)
        return;
    GArray *slowest = account->slowest;
    guint at = slowest->len;
    while (at &&
           g_array_index(slowest, struct wh_timed_event, at - 1).duration_ns < timed->duration_ns)
        at--;
    g_array_insert_vals(slowest, at, timed, 1);
    g_array_set_size(slowest, MIN(slowest->len, WH_SLOWEST_KEPT));
    if (ledger->ledgers->options.keep_timeline)
        g_array_append_vals(ledger->timed, timed, 1);
}

void wh_order_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    const struct wh_lock_order_event *order = &event->lock_order;
    uint32_t length = order->instances.length;
    if (!order->thread || length < 2 || order->resources.length != length ||
        order->stacks.length != length)
        return;
    /* Of two episodes, one differs from that of any other order. The second leaves a NULL. */
    struct wh_event *first = NULL, *only = NULL;
    if (g_hash_table_lookup_extended(ledger->distinct_orders, event, (void **)&first,
                                     (void **)&only) &&
        (!only || only->lock_order.episode == order->episode))
        return;
    for (uint32_t i = 0; i < length; i++)
        if (!wh_by_id(ledger->resources, order->resources.items[i]))
            return;
    if (ledger->orders->len >= MOST_ORDERS) {
        ledger->orders_dropped++;
        return;
    }
    struct wh_event *copy = g_memdup2(event, sizeof *event);
    wh_copy_lists(copy);
    g_hash_table_insert(ledger->distinct_orders, first ?: copy, first ? NULL : copy);
    g_ptr_array_add(ledger->orders, copy);
}

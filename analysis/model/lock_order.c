/* The orders in which threads took locks. */
#include "analysis/model/ledger.h"

enum {
    MOST_ORDERS = 100000
};

static guint hash_order(const void *pointer)
{
    const struct wh_lock_order *order = pointer;
    guint hash = order->thread->id;
    for (uint32_t i = 0; i < order->length; i++)
        hash = hash * 2654435761U + order->steps[i].instance;
    return hash;
}

static gboolean same_order(const void *first, const void *second)
{
    const struct wh_lock_order *a = first;
    const struct wh_lock_order *b = second;
    if (a->thread != b->thread || a->length != b->length)
        return FALSE;
    for (uint32_t i = 0; i < a->length; i++) {
        if (a->steps[i].instance != b->steps[i].instance)
            return FALSE;
    }
    return TRUE;
}

GHashTable *wh_order_table_new(void)
{
    return g_hash_table_new(hash_order, same_order);
}

void wh_order_take(struct wh_ledger *ledger, const struct wh_lock_order_event *event)
{
    uint32_t length = event->instances.length;
    if (!event->thread || length < 2 || event->resources.length != length ||
        event->stacks.length != length)
        return;
    g_autofree struct wh_lock_order *order =
        g_malloc(sizeof *order + length * sizeof *order->steps);
    order->thread = wh_thread_by_id(ledger, event->thread);
    order->length = length;
    for (uint32_t i = 0; i < length; i++) {
        order->steps[i] = (struct wh_lock_step){
            .resource = wh_resource_by_id(ledger, event->resources.items[i]),
            .instance = event->instances.items[i],
            .stack = wh_stack_by_id(ledger, event->stacks.items[i]),
        };
        if (!order->steps[i].resource)
            return;
    }
    if (g_hash_table_contains(ledger->orders, order))
        return;
    if (ledger->process.lock_orders->len >= MOST_ORDERS) {
        ledger->orders_dropped++;
        return;
    }
    g_hash_table_add(ledger->orders, order);
    g_ptr_array_add(ledger->process.lock_orders, g_steal_pointer(&order));
}

void wh_orders_close(struct wh_ledger *ledger)
{
    g_hash_table_remove_all(ledger->orders);
    ledger->process.missed[WH_LIMIT_ORDERS] += ledger->orders_dropped;
    WH_EACH (struct wh_lock_order, order, ledger->process.lock_orders) {
        for (uint32_t i = 0; i < order->length; i++)
            order->steps[i].resource = wh_folded(order->steps[i].resource);
    }
}

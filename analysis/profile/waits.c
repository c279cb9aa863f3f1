/*
 * Where each actor waited, and for what. A usage has the exact time, and the tallies only divide
 * that: they have the whole of a wait that began before a window, and nothing past their limit.
 */
#include "analysis/model/each.h"
#include "analysis/profile/weighing.h"

/* An actor's waits for one resource by one op. */
struct account {
    const struct wh_resource *resource;
    const struct wh_actor *waiter;
    enum wh_op op;
    uint64_t waited_ns, tallied_ns;
};

static guint hash_account(const void *pointer)
{
    const struct account *account = pointer;
    return (account->resource->id * 2654435761U + account->waiter->id) * 31 + account->op;
}

static gboolean same_account(const void *first, const void *second)
{
    const struct account *a = first, *b = second;
    return a->resource == b->resource && a->waiter == b->waiter && a->op == b->op;
}

static struct account *account_of(GHashTable *accounts, const struct wh_tally *wait)
{
    struct account key = {wait->resource, wh_waiter_in(wait->actor), wait->op, 0, 0};
    struct account *account = g_hash_table_lookup(accounts, &key);
    if (!account)
        g_hash_table_add(accounts, account = g_memdup2(&key, sizeof key));
    return account;
}

static void add_tallies(GArray *waits, const struct wh_process *process)
{
    WH_EACH (const struct wh_resource, resource, process->resources)
        WH_EACH (const struct wh_tally, wait, resource->waits)
            g_array_append_vals(waits, wait, 1);
    const struct wh_moment *last = wh_final_moment(process);
    WH_EACH_IN (const struct wh_open, open, last->waits) {
        struct wh_tally wait = {
            .resource = open->resource,
            .actor = open->task ?: open->actor,
            .stack = open->stack,
            .op = open->op,
            .time_ns = wh_minus(last->at_ns, MAX(open->start_ns, process->start_ns)),
        };
        g_array_append_val(waits, wait);
    }
}

GArray *wh_waits_of(const struct wh_process *process)
{
    GArray *waits = WH_ARRAY_OF(struct wh_tally);
    g_autoptr(GHashTable) accounts =
        g_hash_table_new_full(hash_account, same_account, g_free, NULL);
    add_tallies(waits, process);
    WH_EACH_IN (const struct wh_tally, wait, waits)
        account_of(accounts, wait)->tallied_ns += wait->time_ns;
    WH_EACH (struct wh_resource, resource, process->resources) {
        WH_EACH (const struct wh_usage, usage, resource->usages) {
            if (resource->category == WH_CATEGORY_GIL || !usage->wait_ns)
                continue;
            struct wh_tally rest = {resource, usage->actor, .op = usage->op};
            struct account *account = account_of(accounts, &rest);
            account->waited_ns += usage->wait_ns;
            if (!account->tallied_ns) {
                rest.time_ns = account->tallied_ns = usage->wait_ns;
                g_array_append_val(waits, rest);
            }
        }
    }
    WH_EACH_IN (struct wh_tally, wait, waits) {
        const struct account *account = account_of(accounts, wait);
        wait->time_ns = wh_scale(account->waited_ns, wait->time_ns, account->tallied_ns);
        wait->state = wh_state_of_wait(wait->resource, wait->op);
        wait->count = 0;
    }
    return waits;
}

/* Event loops, and their long callbacks. */
#include "analysis/model/ledger/take.h"

enum {
    /* Past this many of one loop, new ones have no stack. */
    MANY_ACCOUNTS = 1 << 12
};

static guint hash_callbacks(const void *account)
{
    const struct wh_callback_event *key = ((const struct wh_callback_account *)account)->longest;
    return key->stack * 2654435761U + key->serves;
}

static gboolean same_callbacks(const void *first, const void *second)
{
    const struct wh_callback_event *a = ((const struct wh_callback_account *)first)->longest;
    const struct wh_callback_event *b = ((const struct wh_callback_account *)second)->longest;
    return a->stack == b->stack && a->serves == b->serves;
}

void wh_loop_account_free(void *pointer)
{
    struct wh_loop_account *account = pointer;
    wh_histogram_clear(&account->deafness);
    g_hash_table_unref(account->distinct_callbacks);
    g_ptr_array_unref(account->callbacks);
    g_free(account);
}

void wh_loop_take(struct wh_ledger *ledger, const struct wh_loop_event *event)
{
    if (!event->loop || !wh_by_id(ledger->threads, event->thread))
        return;
    struct wh_loop_account *account = wh_by_id(ledger->loops, event->loop);
    if (!account) {
        account = wh_add_by_id(ledger->loops, event->loop, g_new0(struct wh_loop_account, 1));
        account->callbacks = g_ptr_array_new_with_free_func(g_free);
        account->distinct_callbacks = g_hash_table_new(hash_callbacks, same_callbacks);
    }
    struct wh_loop_event before = account->sum, *sum = &account->sum;
    *sum = *event;
    sum->buckets = sum->counts = (struct wh_list){0};
    sum->turns += before.turns;
    sum->waits += before.waits;
    sum->listening_ns += before.listening_ns;
    sum->deaf_ns += before.deaf_ns;
    wh_buckets_take(ledger, &account->deafness, event->longest_ns, event->buckets, event->counts);
    account->open.open = false;
}

static struct wh_callback_account *account_for(struct wh_loop_account *loop,
                                               struct wh_callback_event *event)
{
    struct wh_callback_account key = {
        .longest = {{.stack = event->stack, .serves = event->serves}}};
    if (loop->callbacks->len >= MANY_ACCOUNTS &&
        !g_hash_table_contains(loop->distinct_callbacks, &key))
        key.longest->stack = event->stack = 0;
    struct wh_callback_account *account = g_hash_table_lookup(loop->distinct_callbacks, &key);
    if (!account) {
        g_hash_table_add(loop->distinct_callbacks, account = g_memdup2(&key, sizeof key));
        g_ptr_array_add(loop->callbacks, account);
    }
    return account;
}

void wh_callback_take(struct wh_ledger *ledger, const struct wh_callback_event *event)
{
    struct wh_loop_account *loop = wh_by_id(ledger->loops, event->loop);
    if (!loop || !event->thread || !event->duration_ns || event->own_ns > event->duration_ns)
        return;
    if (event->open) {
        loop->open = *event;
        return;
    }
    struct wh_callback_event kept = *event;
    struct wh_callback_account *account = account_for(loop, &kept);
    uint64_t time_ns = wh_time_in_recording(ledger, loop, event);
    account->count++;
    account->time_ns += time_ns;
    account->own_ns += wh_scale(event->own_ns, time_ns, event->duration_ns);
    account->in_demand |= event->in_demand;
    for (struct wh_callback_event *at = account->longest; at < account->longest + WH_CALLBACKS_KEPT;
         at++) {
        if (kept.duration_ns > at->duration_ns) {
            struct wh_callback_event shorter = *at;
            *at = kept;
            kept = shorter;
        }
    }
}

uint64_t wh_time_in_recording(const struct wh_ledger *ledger, const struct wh_loop_account *loop,
                              const struct wh_callback_event *callback)
{
    const struct wh_thread_account *thread = wh_by_id(ledger->threads, loop->sum.thread);
    return wh_minus(callback->duration_ns, wh_minus(thread->thread.start_ns, callback->start_ns));
}

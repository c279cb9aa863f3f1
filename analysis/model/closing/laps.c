/* Lists the laps of a process's threads, and of their dealings with all but the GIL. */
#include "analysis/model/closing/closing.h"

static void add(struct wh_closing *closing, struct wh_actor_lap key, const struct wh_laps *laps)
{
    if (!laps->list)
        return;
    WH_EACH_IN (const struct wh_lap, lap, laps->list) {
        key.lap = *lap;
        key.lap.from_ns = wh_since_start(closing, lap->from_ns);
        key.lap.to_ns = wh_since_start(closing, lap->to_ns);
        if (key.resource && lap->taken_ns)
            key.lap.taken_ns = wh_since_start(closing, lap->taken_ns);
        g_array_append_val(closing->process->laps, key);
    }
}

static int in_order(const void *first, const void *second)
{
    const struct wh_actor_lap *a = first, *b = second;
    return WH_COMPARE(a->actor->id, b->actor->id)
               ?: WH_COMPARE(a->resource ? a->resource->id : 0, b->resource ? b->resource->id : 0)
               ?: WH_COMPARE(a->op, b->op) ?: WH_COMPARE(a->lap.from_ns, b->lap.from_ns)
               ?: WH_COMPARE(a->lap.count, b->lap.count);
}

void wh_close_laps(struct wh_closing *closing)
{
    const struct wh_ledger *ledger = closing->ledger;
    closing->process->lacks_laps = ledger->lacks_laps;
    if (ledger->lacks_laps)
        return;
    WH_EACH (const struct wh_thread, thread, closing->process->threads) {
        const struct wh_thread_account *account = wh_by_id(ledger->threads, thread->id);
        add(closing, (struct wh_actor_lap){.actor = &thread->actor}, &account->laps);
    }
    WH_EACH_VALUE (const struct wh_usage_account, account, ledger->usages) {
        const struct wh_usage_event *usage = &account->latest;
        const struct wh_resource *resource = wh_by_id(closing->resources, usage->resource);
        if (account->laps.list && resource && resource->category != WH_CATEGORY_GIL)
            add(closing,
                (struct wh_actor_lap){wh_actor_by_id(closing, usage->thread), resource,
                                      .op = usage->op},
                &account->laps);
    }
    g_array_sort(closing->process->laps, in_order);
}

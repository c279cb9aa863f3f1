/* Each actor's totals for each resource, since the baseline. */
#include "analysis/model/closing/closing.h"

// clang-format off
#define COUNTERS(X) \
    X(acquisitions) X(contentions) X(wait_ns) X(held_ns) X(failed_tries) X(timeouts) \
    X(reentries) X(foreign_releases) X(returns) X(abandoned) X(cancellations)
// clang-format on

/* Totals are read one after another, so a wait can run a little past its process's last moment. */
static const uint64_t SLACK_NS = 1000000000;

/* Returns whether anything happened since the baseline. */
static bool since_baseline(const struct wh_usage_account *account, struct wh_usage *usage)
{
    static const struct wh_usage_event nothing;
    const struct wh_usage_event *base = account->baseline ?: &nothing;
    *usage = (struct wh_usage){.op = account->latest.op};
    uint64_t any = 0;
#define SUBTRACT(counter) any |= usage->counter = wh_minus(account->latest.counter, base->counter);
    COUNTERS(SUBTRACT)
    usage->held_estimated = account->latest.held_estimated;
    return any;
}

void wh_usage_add(struct wh_usage *sum, const struct wh_usage *part)
{
#define ADD(counter) sum->counter += part->counter;
    COUNTERS(ADD)
    sum->held_estimated |= part->held_estimated;
}

static int by_actor_and_op(const void *a, const void *b)
{
    const struct wh_usage *first = *(struct wh_usage *const *)a;
    const struct wh_usage *second = *(struct wh_usage *const *)b;
    return WH_COMPARE(first->actor->id, second->actor->id) ?: WH_COMPARE(first->op, second->op);
}

static int longest_first(const void *a, const void *b)
{
    const struct wh_usage *first = *(struct wh_usage *const *)a;
    const struct wh_usage *second = *(struct wh_usage *const *)b;
    return WH_COMPARE(second->wait_ns, first->wait_ns)
               ?: WH_COMPARE(second->held_ns, first->held_ns) ?: by_actor_and_op(a, b);
}

/* An actor that used several accounts of one folded resource has a row for each. */
static void merge_rows(GPtrArray *usages)
{
    g_ptr_array_sort(usages, by_actor_and_op);
    for (guint i = usages->len; i > 1; i--) {
        if (by_actor_and_op(&usages->pdata[i - 2], &usages->pdata[i - 1]) == 0) {
            struct wh_usage *kept = usages->pdata[i - 2], *other = usages->pdata[i - 1];
            kept->stack = other->acquisitions > kept->acquisitions ? other->stack : kept->stack;
            wh_usage_add(kept, other);
            g_ptr_array_remove_index_fast(usages, i - 1);
        }
    }
    g_ptr_array_sort(usages, longest_first);
}

void wh_close_usages(struct wh_closing *closing)
{
    const struct wh_ledger *ledger = closing->ledger;
    uint64_t recorded_ns = closing->process->end_ns - closing->process->start_ns;
    WH_EACH_VALUE (struct wh_usage_account, account, ledger->usages) {
        struct wh_usage usage;
        if (!since_baseline(account, &usage))
            continue;
        struct wh_resource *resource = wh_by_id(closing->resources, account->latest.resource);
        if (wh_by_id(ledger->threads, account->latest.thread))
            usage.actor = wh_actor_by_id(closing, account->latest.thread);
        /* That a task's suspension was a wait may be known only at its end, in a later window. */
        else if ((usage.actor = wh_task_by_id(closing, account->latest.thread)))
            usage.wait_ns = MIN(usage.wait_ns, recorded_ns);
        if (!resource || !usage.actor || usage.wait_ns > recorded_ns + SLACK_NS) {
            closing->inconsistent += !ledger->gaps && !ledger->unknown;
            continue;
        }
        wh_usage_add(&resource->total[usage.op], &usage);
        usage.stack = wh_stack_by_id(closing, account->latest.stack);
        if (wh_is_task(usage.actor))
            wh_add_to_role(resource, &usage);
        g_ptr_array_add(resource->usages, g_memdup2(&usage, sizeof usage));
    }
    WH_EACH (struct wh_resource, resource, closing->process->resources)
        merge_rows(resource->usages);
}

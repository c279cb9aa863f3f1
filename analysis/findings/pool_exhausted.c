/* pool_exhausted: a queue or semaphore that lends things had none left. */
#include "analysis/findings/rule.h"

/* A semaphore that starts above 0 and is released by nobody else lends, though nothing is back. */
static bool lent_for_good(const struct wh_resource *pool)
{
    return pool->kind == WH_KIND_SEMAPHORE && pool->capacity &&
           pool->total[WH_OP_ACQUIRE].acquisitions - pool->total[WH_OP_ACQUIRE].returns <=
               pool->capacity * pool->instances;
}

/* A consumer that happens to put the number or None that it got looks like a borrower. */
static bool only_lends_to(const struct wh_resource *queue, const struct wh_thread *thread)
{
    WH_EACH (const struct wh_usage, usage, queue->usages) {
        if (usage->returns && usage->thread != thread)
            return false;
    }
    WH_EACH (const struct wh_tally, sample, queue->blame_samples) {
        if (sample->op == WH_OP_GET && sample->thread != thread)
            return false;
    }
    return true;
}

static const char *advice_for(enum wh_activity activity)
{
    switch (activity) {
    case WH_DOING_SLEEP:
    case WH_DOING_WAIT:
        return "Give the resource back before sleeping or waiting, or make the pool larger.";
    case WH_DOING_IO:
        return "Make the pool larger, or give the slow calls a pool of their own so that quick "
               "ones do not queue behind them.";
    default:
        return "Borrow later and give back sooner, or make the pool larger.";
    }
}

static void describe_pool(struct wh_finding *finding, enum wh_op borrow)
{
    wh_blame_borrowers(finding, borrow, borrow);

    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *name = wh_name_resource(finding->resource);
    g_autofree char *doing = wh_while_doing(finding);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary = g_strdup_printf("%s kept all that %s had to lend%s, and %s to borrow.",
                                       culprits, name, doing, waited);
    finding->advice = g_strdup(advice_for(finding->activity));
}

static void describe_throttle(struct wh_finding *finding)
{
    g_autofree char *name = wh_name_resource(finding->resource);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary =
        g_strdup_printf("%s for a free slot of %s, which other threads release.", waited, name);
    finding->advice = g_strdup("Speed up the work that ends in release(), or allow more slots.");
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *pool)
{
    bool queue = pool->category == WH_CATEGORY_QUEUE && pool->kind != WH_KIND_EXECUTOR;
    if (!queue && pool->kind != WH_KIND_SEMAPHORE)
        return;
    enum wh_op borrow = queue ? WH_OP_GET : WH_OP_ACQUIRE;
    bool lends = wh_lends(pool) || lent_for_good(pool);
    /* One thread takes its slots and others free them. With fewer slots it is a signal. */
    bool throttles = !queue && !lends && pool->capacity > 1;
    if (!pool->total[borrow].wait_ns || !(lends || throttles))
        return;
    g_autoptr(wh_times) victims = wh_wait_times(pool, borrow);
    if (queue && only_lends_to(pool, wh_times_sole_thread(victims)))
        return;
    struct wh_loss loss = {pool, borrow, victims, wh_worst_wait(pool, borrow, victims),
                           .genuine_share = 1};
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE))
        return;

    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    if (throttles)
        describe_throttle(finding);
    else
        describe_pool(finding, borrow);
}

const struct wh_rule wh_pool_exhausted_rule = {"pool_exhausted", WH_TIER_DELAY,
                                               .in_resource = find};

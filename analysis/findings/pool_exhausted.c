/* pool_exhausted: a queue or semaphore that lends things had none left. */
#include "analysis/findings/rule.h"

/* A semaphore that starts above 0 and is released by nobody else lends, though nothing is back. */
static bool lent_for_good(const struct wh_resource *pool)
{
    return wh_has_slots(pool) && pool->capacity &&
           pool->total[WH_OP_ACQUIRE].acquisitions - pool->total[WH_OP_ACQUIRE].returns <=
               pool->capacity * pool->instances;
}

/* A consumer that happens to put the number or None that it got looks like a borrower. */
static bool only_lends_to(const struct wh_resource *queue, const struct wh_actor *actor)
{
    WH_EACH (const struct wh_usage, usage, queue->usages) {
        if (usage->returns && usage->actor != actor)
            return false;
    }
    WH_EACH (const struct wh_tally, sample, queue->blame_samples) {
        if (sample->op == WH_OP_GET && sample->actor != actor)
            return false;
    }
    return true;
}

static const char *advice_for(enum wh_activity activity)
{
    switch (activity) {
    case WH_DOING_SLEEP:
    case WH_DOING_WAIT:
        return "Give the resource back before sleeping or waiting, if it is not needed for that.";
    case WH_DOING_IO:
        return "Give the slow calls a pool of their own, so that quick ones do not queue behind "
               "them.";
    case WH_DOING_UNKNOWN:
        return "What the borrowers did meanwhile is unknown.";
    default:
        return "Borrow later and give back sooner.";
    }
}

/* No trace tells what a limit is for. */
static void advise(struct wh_finding *finding, const char *remedy)
{
    finding->advice = g_strdup_printf(
        "%s %s", remedy,
        wh_has_slots(finding->resource)
            ? "If the limit is a throttle on purpose, this wait is its price; if not, raise it."
            : "Make the pool larger only if what is behind it can take more at once.");
}

/* Whether the only culprit ended with a loan, before the longest wait did. */
static bool was_leaked(const struct wh_finding *finding, enum wh_op borrow)
{
    if (finding->culprits.list->len != 1)
        return false;
    const struct wh_actor *borrower = wh_party_at(&finding->culprits, 0)->actor;
    WH_EACH (const struct wh_usage, usage, finding->resource->usages)
        if (usage->actor == borrower && usage->op == borrow)
            return usage->returns < usage->acquisitions &&
                   borrower->thread->end_ns <
                       finding->worst.start_ns + finding->worst.duration_ns / 2;
    return false;
}

static void describe_pool(struct wh_finding *finding, enum wh_op borrow)
{
    wh_blame_borrowers(finding, borrow, borrow);

    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *name = wh_name_resource(finding->resource);
    g_autofree char *doing = wh_while_doing(finding);
    g_autofree char *waited = wh_victims_waited(finding);
    if (!finding->culprits.list->len) {
        finding->summary =
            g_strdup_printf("%s to borrow from %s, whose borrowers were not seen.", waited, name);
        advise(finding, "The borrowers are unknown, and may be in another process.");
    } else if (was_leaked(finding, borrow)) {
        finding->summary =
            g_strdup_printf("%s ended without giving back what %s had lent it, and %s to borrow.",
                            culprits, name, waited);
        finding->advice = g_strdup("Give it back on every path, as a `with` statement does.");
    } else {
        finding->summary = g_strdup_printf("%s kept all that %s had to lend%s, and %s to borrow.",
                                           culprits, name, doing, waited);
        advise(finding, advice_for(finding->activity));
    }
}

static void describe_throttle(struct wh_finding *finding)
{
    g_autofree char *name = wh_name_resource(finding->resource);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary =
        g_strdup_printf("%s for a free slot of %s, which other threads release.", waited, name);
    advise(finding, "Speed up the work that ends in release().");
}

static bool is_pool(const struct wh_resource *resource)
{
    return wh_lends(resource) || lent_for_good(resource);
}

static bool judges(const struct wh_resource *pool, enum wh_op op)
{
    if (wh_mostly_awaits_inner_lock(pool, op))
        return false;
    /* One thread may take the slots and others free them. With a single slot that is a signal. */
    if (wh_has_slots(pool))
        return op == WH_OP_ACQUIRE && (is_pool(pool) || pool->capacity > 1);
    if (!wh_has(pool, WH_MAY_LEND) || op != WH_OP_GET)
        return false;
    g_autoptr(wh_times) victims = wh_wait_times(pool, op);
    return is_pool(pool) && !only_lends_to(pool, wh_times_sole_actor(victims));
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *pool)
{
    enum wh_op borrow = wh_take_op(pool);
    if (!pool->total[borrow].wait_ns || !judges(pool, borrow))
        return;
    g_autoptr(wh_times) victims = wh_wait_times(pool, borrow);
    struct wh_loss loss = {pool, borrow, victims, wh_worst_wait(pool, borrow, victims),
                           .genuine_share = 1};
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE))
        return;

    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    if (is_pool(pool))
        describe_pool(finding, borrow);
    else
        describe_throttle(finding);
}

const struct wh_rule wh_pool_exhausted_rule = {"pool_exhausted", WH_TIER_DELAY, .in_resource = find,
                                               .judges = judges};

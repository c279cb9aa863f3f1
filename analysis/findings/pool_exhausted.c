/* pool_exhausted: something that lends had nothing left. */
#include "analysis/findings/rule.h"

static const double MOSTLY = 0.75;

/* A consumer that happens to put the number or None that it got looks like a borrower. */
static bool only_lends_to(const struct wh_resource *queue, const struct wh_actor *actor)
{
    /* One that has more out than it gave back has met its own leak. */
    const struct wh_usage *own = wh_usage_by(queue, actor, wh_borrow_op(queue));
    if (own && queue->category == WH_CATEGORY_LOCK && own->acquisitions > own->returns &&
        own->timeouts)
        return false;
    WH_EACH (const struct wh_usage, usage, queue->usages) {
        if (usage->returns && usage->actor != actor)
            return false;
    }
    WH_EACH (const struct wh_tally, sample, wh_samples_for(queue, wh_borrow_op(queue))) {
        if (sample->op == wh_borrow_op(queue) && sample->actor != actor)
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

/* No trace tells whether the limit is there on purpose, so the advice leaves that open. */
static void advise(struct wh_finding *finding, const char *remedy)
{
    finding->advice = g_strdup_printf(
        "%s %s", remedy,
        wh_has_slots(finding->resource)
            ? "If the limit is a throttle on purpose, this wait is its price; if not, raise it."
            : WH_ADVICE_ON_POOL_SIZE);
}

/* The share of the wait due to borrowers that had ended or, unless `only_ended`, wanted more. */
static double lost_share(const struct wh_finding *finding, enum wh_op borrow, bool only_ended)
{
    const struct wh_resource *pool = finding->resource;
    uint64_t all_ns = 0, lost_ns = 0;
    WH_EACH (const struct wh_tally, sample, wh_samples_for(pool, borrow)) {
        if (sample->op != borrow)
            continue;
        const struct wh_resource *awaited = sample->waits_for;
        bool has_ended = !sample->stack && sample->loan_stack &&
                         (sample->actor->ended || !sample->actor->measured);
        bool wants_more = awaited && (awaited == pool || wh_has(awaited, WH_HAS_WORKERS));
        all_ns += sample->time_ns;
        lost_ns += has_ended || (!only_ended && wants_more) ? sample->time_ns : 0;
    }
    return wh_share(lost_ns, all_ns);
}

/* Whether the only culprit ended with a loan, before the longest wait did. */
static bool ended_with_loan(const struct wh_finding *finding, enum wh_op borrow)
{
    const struct wh_actor *borrower = wh_party_at(&finding->culprits, 0)->actor;
    const struct wh_usage *usage = wh_usage_by(finding->resource, borrower, borrow);
    return finding->culprits.list->len == 1 && usage && usage->returns < usage->acquisitions &&
           borrower->end_ns < finding->worst.start_ns + finding->worst.duration_ns / 2;
}

/* What they do now is beside the point, so the line that borrowed is shown. */
static void describe_leak(struct wh_finding *finding, bool ended)
{
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        culprit->stack = culprit->acquired_stack ?: culprit->stack;
    finding->activity = WH_DOING_UNKNOWN;
    finding->upstream = NULL;
    wh_roots_clear(&finding->roots);
    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *name = wh_name_lender(finding->resource);
    g_autofree char *at = wh_party_at(&finding->culprits, 0)->acquired_stack
                              ? wh_at_place(&finding->culprits)
                              : g_strdup("");
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary =
        g_strdup_printf("%s %s without giving back what %s had lent %s%s, and %s to borrow.",
                        culprits, ended ? "ended" : "came for more", name,
                        finding->culprits.list->len > 1 ? "them" : "it", at, waited);
    finding->advice = g_strdup_printf("Give it back on every path, as a `with` statement does%s.",
                                      ended ? "" : ", and before borrowing again");
}

/* A method that borrowers have returned from is the pool's own, so its callers say more. */
static void show_callers(struct wh_finding *finding, enum wh_op borrow)
{
    g_autoptr(GHashTable) methods = g_hash_table_new(NULL, NULL);
    WH_EACH (const struct wh_tally, sample, wh_samples_for(finding->resource, borrow)) {
        const struct wh_stack *call =
            wh_borrowing_call(sample->resource, sample->loan_stack, sample->stack);
        for (const struct wh_stack *frame = sample->loan_stack; frame != call;
             frame = frame->caller)
            g_hash_table_add(methods, (void *)frame->function);
    }
    WH_EACH_IN (struct wh_party, victim, finding->victims.list) {
        const struct wh_stack *frame = wh_stack_user_frame(victim->stack);
        while (frame && g_hash_table_contains(methods, frame->function)) {
            frame = wh_stack_user_frame(frame->caller);
            if (frame && frame->function->provenance == WH_CODE_USER)
                victim->stack = frame;
        }
    }
}

static void describe_pool(struct wh_finding *finding, enum wh_op borrow)
{
    wh_blame_borrowers(finding, borrow, borrow);
    show_callers(finding, borrow);

    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *name = wh_name_lender(finding->resource);
    g_autofree char *doing = wh_while_doing(finding);
    g_autofree char *waited = wh_victims_waited(finding);
    if (!finding->culprits.list->len) {
        finding->summary =
            g_strdup_printf("%s to borrow from %s, whose borrowers were not seen.", waited, name);
        advise(finding, "The borrowers are unknown, and may be in another process.");
    } else if (lost_share(finding, borrow, true) > MOSTLY || ended_with_loan(finding, borrow)) {
        describe_leak(finding, true);
    } else if (lost_share(finding, borrow, false) > MOSTLY) {
        describe_leak(finding, false);
    } else {
        /* Threads that tasks borrowed for are known only if a waiter got their turn. */
        finding->summary = g_strdup_printf(
            "%s%s kept all that %s had to lend%s, and %s to borrow.", culprits,
            finding->has_own_roots ? ", perhaps with others," : "", name, doing, waited);
        advise(finding, advice_for(finding->activity));
    }
    uint64_t timeouts = finding->resource->total[borrow].timeouts;
    if (timeouts)
        wh_append(&finding->summary, " %s of those waits timed out.", wh_count(timeouts).text);
}

static void describe_throttle(struct wh_finding *finding)
{
    g_autofree char *name = wh_name_resource(finding->resource);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary =
        g_strdup_printf("%s for a free slot of %s, which other %s release.", waited, name,
                        wh_has(finding->resource, WH_SUSPENDS) ? "tasks" : "threads");
    advise(finding, "Speed up the work that ends in release().");
}

static bool judges(const struct wh_resource *pool, enum wh_op op)
{
    if (wh_mostly_awaits_inner_lock(pool, op))
        return false;
    /* One thread may take the slots and others free them. With a single slot that is a signal. */
    if (wh_has_slots(pool))
        return op == WH_OP_ACQUIRE && (wh_is_pool(pool) || pool->capacity > 1);
    if (op != wh_borrow_op(pool) || !wh_is_pool(pool))
        return false;
    g_autoptr(wh_times) victims = wh_wait_times(pool, op);
    return !wh_lends(pool) || !only_lends_to(pool, wh_times_sole_actor(victims));
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *pool)
{
    enum wh_op borrow = wh_borrow_op(pool);
    if (!pool->total[borrow].wait_ns || !judges(pool, borrow))
        return;
    g_autoptr(wh_times) victims = wh_wait_times(pool, borrow);
    struct wh_loss loss = wh_loss_of(pool, borrow, victims);
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE))
        return;

    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    if (wh_is_pool(pool))
        describe_pool(finding, borrow);
    else
        describe_throttle(finding);
}

const struct wh_rule wh_pool_exhausted_rule = {"pool_exhausted", WH_TIER_DELAY, .in_resource = find,
                                               .judges = judges};

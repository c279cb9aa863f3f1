/*
 * pool_exhausted, for a pool that gives each waiter an Event or a Condition of its own, and hands
 * it the next item that comes back. Loans are not seen there, but the hand-offs tell of them.
 */
#include "analysis/explain/totals.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

static bool is_made_for_each_wait(const struct wh_resource *resource)
{
    const struct wh_usage *waits = &resource->total[WH_OP_WAIT];
    bool is_signal =
        resource->category == WH_CATEGORY_LOCK ||
        (resource->category == WH_CATEGORY_SYNC && wh_has(resource, WH_HAS_INNER_LOCK));
    return is_signal && waits->wait_ns >= WH_LEAST_NS &&
           2 * resource->instances >= waits->contentions;
}

static bool is_in_method(const struct wh_stack *stack, const char *name)
{
    while (stack && !g_str_equal(stack->function->name, name))
        stack = stack->caller;
    return stack;
}

/* The stages of a pipeline wake one another too, but each through an object of its own. */
static bool share_one_object(const struct wh_resource *signal, const struct wh_tally *hand_off)
{
    const char *file = wh_past_library(hand_off->stack)->function->file;
    WH_EACH (const struct wh_resource, lock, signal->process->resources) {
        const struct wh_stack *maker = wh_past_library(lock->site);
        if (lock != signal && lock->category == WH_CATEGORY_LOCK && lock->site_frame &&
            lock->site_frame->function->provenance > WH_CODE_STDLIB &&
            !wh_has(lock, WH_IS_NATIVE) && lock->instances == 1 && maker &&
            maker->function->file == file && wh_usage_by(lock, hand_off->actor, WH_OP_ACQUIRE) &&
            wh_usage_by(lock, hand_off->waiter, WH_OP_ACQUIRE))
            return true;
    }
    return false;
}

/* Two methods of one module, each called from outside. */
static bool joins_two_methods(const struct wh_tally *hand_off)
{
    const struct wh_stack *giving = wh_past_library(hand_off->stack);
    const struct wh_stack *taking = wh_past_library(hand_off->waiter_stack);
    return giving && taking && giving->function != taking->function &&
           giving->function->file == taking->function->file && wh_past_library(giving->caller) &&
           wh_past_library(taking->caller);
}

/* The waker is a borrower: both are at a `with` statement, or it has waited there itself. */
static bool gives_back(const struct wh_resource *signal, const struct wh_tally *hand_off)
{
    const struct wh_usage *own = wh_usage_by(signal, hand_off->actor, WH_OP_WAIT);
    return (is_in_method(hand_off->stack, "__exit__") &&
            is_in_method(hand_off->waiter_stack, "__enter__")) ||
           (own && own->contentions && share_one_object(signal, hand_off));
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *signal)
{
    if (!is_made_for_each_wait(signal) || wh_is_found(inquiry, signal) || wh_is_pool(signal))
        return;
    g_autoptr(GPtrArray) waits = g_ptr_array_new_with_free_func(g_free);
    uint64_t handed_ns = 0, lent_ns = 0;
    WH_EACH (const struct wh_tally, hand_off, signal->hand_offs) {
        if (hand_off->op != WH_OP_WAIT || !hand_off->actor || !joins_two_methods(hand_off))
            continue;
        handed_ns += hand_off->time_ns;
        lent_ns += gives_back(signal, hand_off) ? hand_off->time_ns : 0;
        struct wh_tally wait = {.stack = hand_off->waiter_stack, .time_ns = hand_off->time_ns};
        g_ptr_array_add(waits, g_memdup2(&wait, sizeof wait));
    }
    g_autoptr(wh_times) victims = wh_wait_times(signal, WH_OP_WAIT);
    /* Some borrowers never have to wait. */
    if (handed_ns <= victims->total_ns / 3 * 2 || lent_ns < handed_ns / 4)
        return;
    struct wh_loss loss = wh_loss_of(signal, WH_OP_WAIT, victims);
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE))
        return;
    const struct wh_stack *wait = wh_heaviest_stack(waits);
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain_by_wakers(explanation, signal, WH_OP_WAIT, wh_stack_user_frame(wait));
    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    /* In a pool of the user's own, its callers say more. */
    WH_EACH_IN (struct wh_party, victim, finding->victims.list) {
        const struct wh_stack *method = wh_stack_user_frame(victim->stack);
        if (method && method->caller && method->function == wh_past_library(wait)->function)
            victim->stack = method->caller;
    }
    wh_blame_roots(finding, wh_roots_of(explanation->parts, 0));
    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *pool = wh_frame_place(wh_past_library(wait));
    g_autofree char *why = wh_describe_roots(&finding->roots);
    finding->summary = g_strdup_printf(
        "%s to borrow from the pool at %s, until another thread gave back. Of that, %s.", waited,
        pool, why);
    finding->advice = g_strdup("Borrow later and give back sooner. " WH_ADVICE_ON_POOL_SIZE);
}

const struct wh_rule wh_handed_loans_rule = {"pool_exhausted", WH_TIER_DELAY, .in_resource = find,
                                             .needs_tracer = true};

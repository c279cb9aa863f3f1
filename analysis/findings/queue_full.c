/* queue_full: producers waited in `put` because the consumers did not keep up. */
#include "analysis/findings/late_work.h"

/* The only consumer was a task of an executor, whose worker then waited for another. */
static bool lost_its_task(const struct wh_finding *finding)
{
    return finding->upstream && wh_has(finding->upstream, WH_HAS_WORKERS) &&
           finding->activity == WH_DOING_WAIT;
}

static bool lost_its_consumers(const struct wh_finding *finding)
{
    WH_EACH_IN (const struct wh_party, culprit, finding->culprits.list) {
        const struct wh_thread *thread = culprit->actor->thread;
        if (!thread->ended ||
            thread->end_ns > finding->worst.start_ns + finding->worst.duration_ns / 2)
            return false;
    }
    return finding->worst.unfinished;
}

static char *summarise(const struct wh_finding *finding)
{
    g_autofree char *queue = wh_name_resource(finding->resource);
    g_autofree char *waited = wh_victims_waited(finding);
    if (!finding->culprits.list->len)
        return g_strdup_printf("%s to put into %s, which was full%s.", waited, queue,
                               finding->process->from_outside
                                   ? ": its consumers cannot be told from outside"
                               : wh_has(finding->resource, WH_CROSSES_PROCESSES)
                                   ? ": no thread of a recorded process was seen to take from it"
                                   : ": no thread was seen to take from it");
    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    if (lost_its_task(finding) || lost_its_consumers(finding))
        return g_strdup_printf("%s%s ended, so %s stayed full and %s to put into it.",
                               lost_its_task(finding) ? "The task of " : "", culprits, queue,
                               waited);
    g_autofree char *doing = wh_while_doing(finding);
    return g_strdup_printf("%s fell behind%s, so %s was full and %s to put into it.", culprits,
                           doing, queue, waited);
}

static char *advise(const struct wh_finding *finding)
{
    if (!finding->culprits.list->len)
        return g_strdup("Check that its consumer is running, and keeps up.");
    if (lost_its_task(finding))
        return g_strdup(WH_ADVICE_ON_LOST_TASK);
    if (lost_its_consumers(finding))
        return g_strdup("Find out why the consumer ended, keep it alive through exceptions, and "
                        "put with a timeout.");
    return g_strconcat(wh_advise_on_consumers(finding->activity),
                       " A larger queue only absorbs bursts.", NULL);
}

static bool judges(const struct wh_resource *queue, enum wh_op op)
{
    return queue->category == WH_CATEGORY_QUEUE && !wh_has(queue, WH_HAS_WORKERS) &&
           op == WH_OP_PUT && !wh_mostly_awaits_inner_lock(queue, op);
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *queue)
{
    if (!queue->total[WH_OP_PUT].wait_ns || !judges(queue, WH_OP_PUT))
        return;
    g_autoptr(wh_times) victims = wh_wait_times(queue, WH_OP_PUT);
    struct wh_loss loss = wh_loss_of(queue, WH_OP_PUT, victims);
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE))
        return;

    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    wh_blame_borrowers(finding, WH_OP_PUT, WH_OP_GET);
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        if (lost_its_task(finding) || lost_its_consumers(finding))
            culprit->stack = wh_last_seen_at(culprit->actor);
    finding->summary = summarise(finding);
    finding->advice = advise(finding);
}

const struct wh_rule wh_queue_full_rule = {"queue_full", WH_TIER_DELAY, .in_resource = find,
                                           .judges = judges};

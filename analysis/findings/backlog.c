/* backlog: a queue was filled faster than it was emptied, so its items waited longer and longer. */
#include "analysis/findings/late_work.h"

static const uint64_t LONG_GROWTH_NS = 1000 * WH_MS;

/* The time in which the submitters slept, did I/O or waited for work of their own. */
static uint64_t paused_ns(const struct wh_work *work)
{
    uint64_t time_ns = 0;
    WH_EACH_IN (const struct wh_party, submitter, work->submitters->parties) {
        const struct wh_thread *thread = submitter->actor->thread;
        const struct wh_role *role = submitter->actor->role;
        if (role)
            time_ns +=
                (wh_suspended_ns(role) + role->time_ns[WH_QUEUE_WAIT]) / MAX(role->actors->len, 1);
        else
            time_ns += wh_minus(thread->time_ns[WH_BLOCKED], thread->core_wait_ns) +
                       thread->time_ns[WH_QUEUE_WAIT];
    }
    WH_EACH (const struct wh_resource, resource, work->queue->process->resources)
        WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
            if (hand_off->gave_up && wh_times_get(work->submitters, hand_off->waiter))
                time_ns += hand_off->time_ns;
    return time_ns;
}

/* A large batch takes a while to hand over, but its items do not come by any clock. */
static bool is_handed_over(const struct wh_work *work)
{
    const struct wh_queue_totals *totals = &work->queue->queue;
    const struct wh_climb *climb = &totals->growth.longest;
    bool is_pipeline = work->workers == 1 && climb->length_ns >= LONG_GROWTH_NS;
    return wh_feeds_itself(work) ||
           (!is_pipeline && paused_ns(work) < climb->length_ns / 2 && wh_is_batch(work));
}

/* The consumer that ended last, if all did, and items went on coming for long after. */
static const struct wh_actor *lost_consumer(const struct wh_resource *queue)
{
    const struct wh_actor *last = NULL;
    WH_EACH (const struct wh_usage, usage, queue->usages) {
        if (usage->op != WH_OP_GET)
            continue;
        if (!usage->actor->ended || wh_may_have_heir(usage->actor) || wh_has(queue, WH_IS_COMPOUND))
            return NULL;
        if (!last || usage->actor->end_ns > last->end_ns)
            last = usage->actor;
    }
    const struct wh_climb *climb = &queue->queue.growth.longest;
    bool is_lost = last &&
                   queue->total[WH_OP_PUT].acquisitions >=
                       queue->total[WH_OP_GET].acquisitions + climb->peak &&
                   last->end_ns + climb->length_ns / 2 < queue->process->end_ns;
    return is_lost ? last : NULL;
}

static void describe(struct wh_finding *finding, const struct wh_work *work, bool is_lost)
{
    const struct wh_queue_totals *totals = &work->queue->queue;
    const struct wh_climb *climb = &totals->growth.longest;
    g_autofree char *name = wh_name_lender(work->queue);
    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *doing = wh_while_doing(finding);
    g_autofree char *victims = wh_name_parties(&finding->victims);
    g_autofree char *stays = wh_say_stays(work);
    finding->summary = g_strdup_printf(
        "%s %s%s, so %s grew from %s to %s items in %s, and those of %s sat for %s in all%s.",
        culprits, is_lost ? "ended" : "fell behind", is_lost ? "" : doing, name,
        wh_count(climb->from).text, wh_count(climb->peak).text, wh_duration(climb->length_ns).text,
        victims, wh_duration(finding->cost_ns).text, is_lost ? "" : stays);
    if (totals->depth > climb->peak / 2)
        wh_append(&finding->summary, " At the end %s were still in it.",
                  wh_count(totals->depth).text);
    finding->advice = g_strdup_printf("%s %s",
                                      is_lost ? "Find why the consumer ended, as by an exception."
                                              : wh_advise_on_consumers(finding->activity),
                                      "A limit on the queue's size would hold the producers back, "
                                      "and bound the delay and the memory.");
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *queue)
{
    g_autoptr(wh_work) work = wh_work_in(queue);
    if (!work || !wh_is_growing(work) || wh_is_found(inquiry, queue))
        return;
    const struct wh_actor *lost = lost_consumer(queue);
    /* Results that nobody has come for yet are not late. */
    bool is_worked_on = work->sampled_ns >= queue->queue.stay_ns / 4 * 3;
    uint64_t stay_ns =
        MAX(queue->histograms[WH_MEASURE_STAY].longest_ns, queue->queue.mean_stay_ns);
    if (!lost &&
        (!is_worked_on || stay_ns < WH_SPIKE_NS || wh_is_gathered(work) || is_handed_over(work)))
        return;
    struct wh_finding *finding = wh_finding_add_work(inquiry, work);
    if (lost) {
        g_array_set_size(finding->culprits.list, 0);
        struct wh_party culprit = {lost, finding->cost_ns, .stack = wh_last_seen_at(lost)};
        g_array_append_val(finding->culprits.list, culprit);
    }
    describe(finding, work, lost);
}

const struct wh_rule wh_backlog_rule = {"backlog", WH_TIER_DELAY, .in_resource = find,
                                        .needs_tracer = true};

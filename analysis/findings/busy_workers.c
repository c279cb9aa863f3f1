/* pool_exhausted, for the workers behind any queue: work sat in it because every one was busy. */
#include "analysis/findings/late_work.h"

/* A queue in front of the workers is what a pool is for, so a short wait in it is no news. */
static const uint64_t LEAST_BACKED_UP_NS = 200 * WH_MS;
static const uint64_t LEAST_MEAN_STAY_NS = 20 * WH_MS;
static const double LEAST_SHARE_OF_RUN = 0.1, LEAST_SHARE_ALONE = 0.4;

/* Any stop of the process may have fallen within that time. */
static bool is_long(const struct wh_work *work, double least_share, bool spike_counts)
{
    const struct wh_process *process = work->queue->process;
    uint64_t stopped_ns = process->load.stopped_ns;
    uint64_t own_ns = wh_minus(work->backed_up_ns, stopped_ns);
    uint64_t run_ns = wh_minus(process->end_ns - process->start_ns, stopped_ns);
    uint64_t longest_ns = work->queue->histograms[WH_MEASURE_STAY].longest_ns;
    return own_ns >= LEAST_BACKED_UP_NS &&
           (wh_share(own_ns, run_ns) >= least_share ||
            (spike_counts && longest_ns >= WH_SPIKE_NS + stopped_ns));
}

/* Several threads of one process, and none with most of the work. */
static bool has_rival_submitters(const struct wh_work *work)
{
    const GArray *submitters = work->submitters->parties;
    WH_EACH_IN (const struct wh_party, submitter, submitters)
        if (submitter->actor->thread->process !=
            g_array_index(submitters, struct wh_party, 0).actor->thread->process)
            return false;
    return submitters->len > 1 &&
           wh_times_most(work->submitters) < work->submitters->total_ns / 4 * 3;
}

static bool is_exhausted(const struct wh_work *work)
{
    const struct wh_resource *queue = work->queue;
    if (wh_has(queue, WH_HAS_WORKERS))
        return is_long(work, LEAST_SHARE_OF_RUN, true);
    /* One thread that keeps processes supplied is doing what they are for. */
    if (wh_has(queue, WH_IS_COMPOUND) && !has_rival_submitters(work))
        return false;
    if (wh_is_growing(work) || work->sampled_ns < queue->queue.stay_ns / 2)
        return false;
    if (work->workers > 1)
        return is_long(work, LEAST_SHARE_OF_RUN, true) &&
               (queue->queue.mean_stay_ns >= LEAST_MEAN_STAY_NS ||
                queue->histograms[WH_MEASURE_STAY].longest_ns >= WH_SPIKE_NS);
    /* One thread behind a queue is mostly there to take bursts off the others' hands. */
    const struct wh_usage *waits = &queue->total[wh_borrow_op(queue)];
    return is_long(work, LEAST_SHARE_ALONE, false) && queue->queue.mean_stay_ns >= WH_SPIKE_NS &&
           (waits->contentions + waits->wait_ns || wh_has(queue, WH_IS_COMPOUND)) &&
           !wh_is_gathered(work);
}

static char *summarise(const struct wh_finding *finding, const struct wh_work *work)
{
    const struct wh_resource *queue = work->queue;
    g_autofree char *name = wh_name_lender(queue);
    g_autofree char *doing = wh_while_doing(finding);
    g_autofree char *victims = wh_name_parties(&finding->victims);
    g_autofree char *stays = wh_say_stays(work);
    if (wh_has(queue, WH_HAS_WORKERS))
        return g_strdup_printf("Every worker of %s was busy for %s of the run%s, and the %s of "
                               "%s waited %s in all to start%s.",
                               name, wh_percent(queue->queue.full_share).text, doing,
                               wh_are_tasks(&finding->victims) ? "calls" : "tasks", victims,
                               wh_duration(finding->cost_ns).text, stays);
    g_autofree char *workers = wh_name_parties(&finding->culprits);
    return g_strdup_printf("Every worker of %s (%s) was busy%s, so the work that %s handed over "
                           "sat for %s in all before it was started%s.",
                           name, workers, doing, victims, wh_duration(finding->cost_ns).text,
                           stays);
}

/* Those who want each result at once wait about as long as their work sits. */
static bool is_collected_later(const struct wh_work *work)
{
    uint64_t waited_ns = 0;
    WH_EACH_IN (const struct wh_party, submitter, work->submitters->parties)
        waited_ns += submitter->actor->thread->time_ns[WH_SYNC_WAIT];
    return waited_ns < work->queue->queue.stay_ns;
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *queue)
{
    g_autoptr(wh_work) work = wh_work_in(queue);
    if (!work || wh_is_found(inquiry, queue) || !is_exhausted(work) ||
        (wh_has(queue, WH_IS_COMPOUND) ? is_collected_later(work) : wh_is_batch(work)))
        return;
    struct wh_finding *finding = wh_finding_add_work(inquiry, work);
    finding->summary = summarise(finding, work);
    finding->advice =
        g_strdup(wh_advise_on_workers(finding->activity, wh_has(queue, WH_HAS_WORKERS)));
}

/* A worker that waits for a task is idle. */
static bool judges(const struct wh_resource *resource, G_GNUC_UNUSED enum wh_op op)
{
    return wh_has(resource, WH_HAS_WORKERS);
}

const struct wh_rule wh_busy_workers_rule = {"pool_exhausted", WH_TIER_DELAY, .in_resource = find,
                                             .judges = judges};

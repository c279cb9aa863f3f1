/* pool_exhausted, for an executor: tasks sat in its queue because every worker was busy. */
#include "analysis/findings/rule.h"

/* A queue in front of the workers is what an executor is for, so a short backlog is no news. */
static const uint64_t LEAST_BACKLOG_NS = 200 * WH_MS;
static const double LEAST_SHARE_OF_RUN = 0.1;

/* The tasks' delay, shared among the threads that submitted them. */
static struct wh_times *find_submitters(const struct wh_resource *executor)
{
    struct wh_times *submitters = wh_times_new();
    WH_EACH (const struct wh_usage, usage, executor->usages) {
        double share = wh_share(usage->acquisitions, executor->total[WH_OP_PUT].acquisitions);
        if (usage->op == WH_OP_PUT)
            wh_times_add(submitters, usage->thread,
                         (uint64_t)(share * (double)executor->queue.stay_ns));
    }
    return submitters;
}

/* Submitters wait for their futures, or failing that in `wait`, `as_completed` or `shutdown`. */
static void locate_submitters(struct wh_finding *finding)
{
    static const enum wh_kind AWAITED[] = {WH_KIND_FUTURE, WH_KIND_EVENT, WH_KIND_THREAD};
    for (size_t kind = 0; kind < G_N_ELEMENTS(AWAITED); kind++) {
        g_autoptr(GPtrArray) waits = g_ptr_array_new();
        WH_EACH (const struct wh_resource, resource, finding->process->resources) {
            if (resource->kind == AWAITED[kind])
                g_ptr_array_extend_and_steal(
                    waits,
                    wh_select(resource->waits, (struct wh_match){.ops = ~WH_BIT(WH_OP_START)}));
        }
        wh_locate(&finding->victims, waits);
    }
}

static const char *advice_for(enum wh_activity activity)
{
    switch (activity) {
    case WH_DOING_SLEEP:
    case WH_DOING_IO:
        return "The tasks mostly block, so raise max_workers, or give the slow tasks an executor "
               "of their own.";
    case WH_DOING_WAIT:
        return "The workers were themselves waiting, so more of them would wait too: shorten that "
               "wait first.";
    default:
        return "If this is a batch, a backlog is to be expected. Otherwise make the tasks "
               "cheaper, or run them in a ProcessPoolExecutor.";
    }
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *executor)
{
    if (executor->kind != WH_KIND_EXECUTOR)
        return;
    /* At most this long, a task was queued while no worker was free. */
    uint64_t backlog_ns = MIN(executor->queue.stay_ns, executor->queue.full_ns);
    uint64_t longest_ns = executor->histograms[WH_MEASURE_STAY].longest_ns;
    uint64_t run_ns = inquiry->process->end_ns - inquiry->process->start_ns;
    if (backlog_ns < LEAST_BACKLOG_NS ||
        (wh_share(backlog_ns, run_ns) < LEAST_SHARE_OF_RUN && longest_ns < WH_SPIKE_NS))
        return;

    g_autoptr(wh_times) submitters = find_submitters(executor);
    struct wh_finding *finding = wh_finding_add(inquiry, executor);
    finding->cost_ns = executor->queue.stay_ns;
    wh_choose_victims(finding, submitters);
    locate_submitters(finding);
    wh_blame_borrowers(finding, WH_OP_PUT, WH_OP_GET);
    /* The delays of one thread's tasks overlap, so their sum overstates what it lost. */
    finding->harm_ns =
        (double)MIN(finding->cost_ns, backlog_ns * MAX(finding->victims.list->len, 1));

    g_autofree char *name = wh_name_resource(executor);
    g_autofree char *doing = wh_while_doing(finding);
    g_autofree char *victims = wh_name_parties(&finding->victims);
    finding->summary = g_strdup_printf(
        "Every worker of %s was busy for %s of the run%s, and the tasks of %s waited %s in all to "
        "start",
        name, wh_percent(executor->queue.full_share).text, doing, victims,
        wh_duration(finding->cost_ns).text);
    if (longest_ns)
        wh_append(&finding->summary, ", up to %s each", wh_duration(longest_ns).text);
    wh_append(&finding->summary, ".");
    finding->advice = g_strdup(advice_for(finding->activity));
}

const struct wh_rule wh_saturated_executor_rule = {"pool_exhausted", WH_TIER_DELAY,
                                                   .in_resource = find};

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
            wh_times_add(submitters, usage->actor,
                         (uint64_t)(share * (double)executor->queue.stay_ns));
    }
    return submitters;
}

static bool is_submitted(const struct wh_resource *future)
{
    return wh_library_frame(future->site, "/concurrent/futures/thread.py", "submit");
}

/* How the submitters of an executor's tasks spent their time. */
struct submission {
    uint64_t singly_ns, futures; /* in waits for one future, and how many those lines made */
    uint64_t together_ns;        /* in `wait`, `as_completed` or `shutdown`, or for the GIL */
    bool from_event_loop;
};

static struct submission submission_by(const struct wh_times *submitters,
                                       const struct wh_process *process)
{
    struct submission submission = {0};
    WH_EACH (const struct wh_resource, resource, process->resources) {
        bool is_task = wh_is_result(resource) && is_submitted(resource);
        if (!wh_has(resource, WH_AWAITS_WORK) && !wh_is_gil(resource))
            continue;
        uint64_t wait_ns = 0;
        WH_EACH (const struct wh_usage, usage, resource->usages)
            wait_ns += wh_times_get(submitters, usage->actor) ? usage->wait_ns : 0;
        *(is_task ? &submission.singly_ns : &submission.together_ns) += wait_ns;
        submission.futures += is_task && wait_ns >= WH_LEAST_NS ? resource->instances : 0;
        submission.from_event_loop |=
            is_task && wh_library_frame(resource->site, "/base_events.py", "run_in_executor");
    }
    return submission;
}

/* In a `map` the tasks' delays overlap, so the wait for each is a small part of its delay. */
static bool wants_a_few(const struct wh_resource *executor, struct submission submission,
                        uint64_t backlog_ns)
{
    enum {
        MOST_WANTED_AT_ONCE = 8
    };
    uint64_t tasks = executor->total[WH_OP_PUT].acquisitions;
    double their_delay_ns = (double)executor->queue.stay_ns * wh_share(submission.futures, tasks);
    return submission.singly_ns >= backlog_ns / 2 && submission.futures <= tasks / 2 &&
           (double)submission.singly_ns >= their_delay_ns / MOST_WANTED_AT_ONCE;
}

/* One thread hands over work and wants all of it, so no task of its own holds it up. */
static bool is_batch(const struct wh_resource *executor, const struct wh_times *submitters,
                     uint64_t backlog_ns)
{
    uint64_t tasks = executor->total[WH_OP_PUT].acquisitions;
    struct submission submission = submission_by(submitters, executor->process);
    if (submitters->parties->len > executor->instances || submission.from_event_loop ||
        wants_a_few(executor, submission, backlog_ns))
        return false;
    bool all_at_once = executor->queue.max_depth + executor->capacity >= tasks - tasks / 10;
    return all_at_once || submission.singly_ns + submission.together_ns >= backlog_ns / 2;
}

/* Where they waited for their futures, or else where the tasks were submitted. */
static void locate_submitters(struct wh_finding *finding)
{
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    const struct wh_resource *commonest = NULL;
    WH_EACH (const struct wh_resource, future, finding->process->resources) {
        if (!wh_is_result(future))
            continue;
        g_ptr_array_extend(waits, future->waits, NULL, NULL);
        if (is_submitted(future) && (!commonest || future->instances > commonest->instances))
            commonest = future;
    }
    wh_locate(&finding->victims, waits);
    /* No trace tells which thread made a future. */
    if (commonest && finding->victims.list->len == 1 && !wh_party_at(&finding->victims, 0)->stack)
        wh_party_at(&finding->victims, 0)->stack = commonest->site;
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
    case WH_DOING_UNKNOWN:
        return "What the tasks did is unknown. If they block, raise max_workers; if they compute, "
               "make them cheaper.";
    default:
        return "The tasks mostly compute: make them cheaper, or run them in a ProcessPoolExecutor.";
    }
}

/* Any stop of the process may have fallen within the backlog. */
static bool is_long(uint64_t backlog_ns, uint64_t longest_ns, const struct wh_process *process)
{
    uint64_t stopped_ns = process->load.stopped_ns;
    uint64_t own_ns = wh_minus(backlog_ns, stopped_ns);
    uint64_t run_ns = wh_minus(process->end_ns - process->start_ns, stopped_ns);
    return own_ns >= LEAST_BACKLOG_NS && (wh_share(own_ns, run_ns) >= LEAST_SHARE_OF_RUN ||
                                          longest_ns >= WH_SPIKE_NS + stopped_ns);
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *executor)
{
    if (!wh_has(executor, WH_HAS_WORKERS))
        return;
    /* At most this long, a task was queued while no worker was free. */
    uint64_t backlog_ns = MIN(executor->queue.stay_ns, executor->queue.full_ns);
    uint64_t longest_ns = executor->histograms[WH_MEASURE_STAY].longest_ns;
    if (!is_long(backlog_ns, longest_ns, inquiry->process))
        return;

    g_autoptr(wh_times) submitters = find_submitters(executor);
    if (is_batch(executor, submitters, backlog_ns))
        return;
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

/* A worker that waits for a task is idle. */
static bool judges(const struct wh_resource *resource, G_GNUC_UNUSED enum wh_op op)
{
    return wh_has(resource, WH_HAS_WORKERS);
}

const struct wh_rule wh_saturated_executor_rule = {"pool_exhausted", WH_TIER_DELAY,
                                                   .in_resource = find, .judges = judges};

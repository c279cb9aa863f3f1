#include "analysis/findings/late_work.h"

static void locate_by_puts(struct wh_finding *finding)
{
    WH_EACH_IN (struct wh_party, victim, finding->victims.list) {
        const struct wh_usage *puts = wh_usage_by(finding->resource, victim->actor, WH_OP_PUT);
        victim->stack = victim->stack ?: puts ? puts->stack : NULL;
    }
}

/* Where they waited for their futures, or else where the tasks were submitted. */
static void locate_by_futures(struct wh_finding *finding)
{
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    const struct wh_resource *commonest = NULL;
    WH_EACH (const struct wh_resource, future, finding->process->resources) {
        if (!wh_is_result(future))
            continue;
        g_ptr_array_extend(waits, future->waits, NULL, NULL);
        if (wh_is_submitted(future) && (!commonest || future->instances > commonest->instances))
            commonest = future;
    }
    wh_locate(&finding->victims, waits);
    locate_by_puts(finding);
    /* No trace tells which thread made a future. */
    if (commonest && finding->victims.list->len == 1 && !wh_party_at(&finding->victims, 0)->stack)
        wh_party_at(&finding->victims, 0)->stack = commonest->site;
}

/* Where they put, or else where they were when a worker's result woke them. */
static void locate_by_hand_offs(struct wh_finding *finding)
{
    g_autoptr(GPtrArray) puts =
        wh_select(finding->resource->hand_offs,
                  (struct wh_match){.ops = WH_BIT(wh_borrow_op(finding->resource))});
    locate_by_puts(finding);
    wh_locate(&finding->victims, puts);
    WH_EACH (const struct wh_resource, resource, finding->process->resources)
        if (resource->category == WH_CATEGORY_SYNC && wh_take_op(resource) == WH_OP_WAIT) {
            g_autoptr(GPtrArray) waits =
                wh_select(resource->waits, (struct wh_match){.ops = WH_BIT(WH_OP_WAIT)});
            wh_locate(&finding->victims, waits);
        }
}

/* A loop's thread submits for the tasks that await results. None if there are two executors. */
static struct wh_times *find_awaiting_tasks(const struct wh_work *work)
{
    struct wh_times *tasks = wh_times_new();
    g_autoptr(wh_times) waited = wh_times_new();
    WH_EACH (const struct wh_resource, resource, work->queue->process->resources) {
        if (wh_has(resource, WH_HAS_WORKERS) != (resource == work->queue) && resource->usages->len)
            return tasks;
        for (guint i = 0; wh_is_result(resource) && i < resource->usages->len; i++) {
            const struct wh_usage *usage = resource->usages->pdata[i];
            if (wh_is_task(usage->actor) && wh_is_submitted(resource))
                wh_times_add(waited, usage->actor, usage->wait_ns);
        }
    }
    uint64_t stay_ns = work->queue->queue.stay_ns;
    WH_EACH_IN (const struct wh_party, task, waited->parties)
        if (waited->total_ns >= stay_ns)
            wh_times_add(tasks, task->actor, wh_scale(stay_ns, task->time_ns, waited->total_ns));
    return tasks;
}

/* A library's thread that only passes the work on to processes is as fast as those are. */
static void blame_past_relay(struct wh_finding *finding)
{
    const struct wh_stack *line = wh_stack_user_frame(finding->activity_stack);
    if (finding->culprits.list->len != 1 || !line || line->function->provenance == WH_CODE_USER)
        return;
    const struct wh_actor *relay = wh_party_at(&finding->culprits, 0)->actor;
    const struct wh_resource *own = finding->resource;
    WH_EACH (const struct wh_resource, next, relay->thread->process->resources) {
        const struct wh_usage *puts = wh_usage_by(next, relay, WH_OP_PUT);
        if (next->whole && next->whole->user_samples->len && puts && puts->acquisitions) {
            g_array_set_size(finding->culprits.list, 0);
            wh_roots_clear(&finding->roots);
            finding->upstream = NULL;
            finding->resource = next->whole;
            wh_blame_borrowers(finding, WH_OP_START, WH_OP_GET);
            finding->resource = own;
            return;
        }
    }
}

struct wh_finding *wh_finding_add_work(struct wh_inquiry *inquiry, const struct wh_work *work)
{
    struct wh_finding *finding = wh_finding_add(inquiry, work->queue);
    finding->cost_ns = work->queue->queue.stay_ns;
    finding->delays_work = true;
    g_autoptr(wh_times) tasks = find_awaiting_tasks(work);
    wh_choose_victims(finding, tasks->parties->len ? tasks : work->submitters);
    if (finding->victims.list->len && work->queue->members)
        finding->process = wh_party_at(&finding->victims, 0)->actor->thread->process;
    if (wh_has(work->queue, WH_HAS_WORKERS))
        locate_by_futures(finding);
    else
        locate_by_hand_offs(finding);
    wh_blame_borrowers(finding, work->op, WH_OP_GET);
    blame_past_relay(finding);
    /* The delays of one thread's items overlap, so their sum overstates what it lost. */
    uint64_t backed_up_ns = work->backed_up_ns ?: work->queue->queue.growth.backed_up_ns;
    finding->harm_ns =
        (double)MIN(finding->cost_ns, backed_up_ns * MAX(finding->victims.list->len, 1));
    return finding;
}

char *wh_say_stays(const struct wh_work *work)
{
    uint64_t longest_ns = work->queue->histograms[WH_MEASURE_STAY].longest_ns;
    uint64_t mean_ns = work->queue->queue.mean_stay_ns;
    return longest_ns ? g_strdup_printf(", up to %s each", wh_duration(longest_ns).text)
           : mean_ns  ? g_strdup_printf(", %s on average", wh_duration(mean_ns).text)
                      : g_strdup("");
}

const char *wh_advise_on_workers(enum wh_activity activity, bool is_executor)
{
    switch (activity) {
    case WH_DOING_SLEEP:
    case WH_DOING_IO:
        return is_executor ? "The tasks mostly block, so raise max_workers, or give the slow tasks "
                             "an executor of their own."
                           : "The workers mostly block, so run more of them, or give the slow work "
                             "workers of its own.";
    case WH_DOING_WAIT:
        return "The workers were themselves waiting, so more of them would wait too: shorten that "
               "wait first.";
    case WH_DOING_UNKNOWN:
        return "What the tasks did is unknown. If they block, run more workers; if they compute, "
               "make them cheaper.";
    default:
        return "The tasks mostly compute: make them cheaper, or run them in a ProcessPoolExecutor.";
    }
}

const char *wh_advise_on_consumers(enum wh_activity activity)
{
    switch (activity) {
    case WH_DOING_SLEEP:
    case WH_DOING_IO:
        return "The consumer mostly blocks, so run more consumers, or handle items in batches.";
    case WH_DOING_WAIT:
        return "The consumer was itself waiting: shorten that wait first.";
    case WH_DOING_UNKNOWN:
        return "What the consumer did meanwhile is unknown: find what each item costs it.";
    default:
        return "Make each item cheaper to handle, or move the consumers to other processes.";
    }
}

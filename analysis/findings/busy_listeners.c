/* pool_exhausted, where the queue is the kernel's: no thread was free to accept a client. */
#include "analysis/findings/late_work.h"

static const uint64_t LEAST_BACKED_UP_NS = 400 * WH_MS;
static const double LEAST_SHARE_OF_RUN = 0.1;

/* Forked workers each have a resource for the one socket, and each sees all of its clients. */
static GPtrArray *find_copies(const struct wh_resource *listener)
{
    GPtrArray *copies = g_ptr_array_new();
    WH_EACH (struct wh_resource, other, listener->process->recording->resources)
        if (other->kind == listener->kind && other->label == listener->label &&
            other->process->host == listener->process->host)
            g_ptr_array_add(copies, other);
    return copies;
}

static bool has_seen_most(const struct wh_resource *listener, const GPtrArray *copies)
{
    const struct wh_resource *most = NULL;
    WH_EACH (const struct wh_resource, copy, copies)
        most = !most || copy->queue.stay_ns > most->queue.stay_ns ? copy : most;
    return most == listener;
}

static bool is_long(const struct wh_resource *listener)
{
    const struct wh_process *process = listener->process;
    uint64_t backed_up_ns = listener->queue.growth.backed_up_ns;
    return backed_up_ns >= LEAST_BACKED_UP_NS &&
           wh_share(backed_up_ns, process->end_ns - process->start_ns) >= LEAST_SHARE_OF_RUN;
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *listener)
{
    if (!wh_has(listener, WH_HOLDS_CLIENTS) || !is_long(listener))
        return;
    g_autoptr(GPtrArray) copies = find_copies(listener), samples = g_ptr_array_new();
    WH_EACH (const struct wh_resource, copy, copies)
        g_ptr_array_extend(samples, copy->user_samples, NULL, NULL);
    struct wh_conduct conduct = wh_conduct_of(samples);
    if (!has_seen_most(listener, copies) || !samples->len || wh_is_named(inquiry, conduct.stack))
        return;
    struct wh_finding *finding = wh_finding_add(inquiry, listener);
    finding->cost_ns = listener->queue.stay_ns;
    finding->harm_ns = (double)finding->cost_ns;
    finding->delays_work = true;
    wh_finding_set_conduct(finding, &conduct);
    g_autoptr(wh_times) sampled = wh_times_of(samples);
    wh_share_cost(finding, sampled);
    wh_locate(&finding->culprits, samples);
    wh_look_upstream(finding, WH_OP_START);
    g_autofree char *workers = wh_name_parties(&finding->culprits);
    g_autofree char *doing = wh_while_doing(finding);
    finding->summary = g_strdup_printf(
        "Every thread that accepts clients on %s (%s) was busy%s, so up to %s at a time sat in the "
        "kernel's queue, for about %s in all.",
        listener->label, workers, doing, wh_count(listener->queue.max_depth).text,
        wh_duration(finding->cost_ns).text);
    finding->advice = g_strdup(wh_advise_on_workers(finding->activity, false));
}

const struct wh_rule wh_busy_listeners_rule = {"pool_exhausted", WH_TIER_DELAY, .in_resource = find,
                                               .needs_tracer = true};

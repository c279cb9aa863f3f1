/* When a wait is worth a finding. docs/contributing/rules.md gives the same thresholds. */
#include "analysis/findings/rule.h"

static const double LEAST_SHARE_OF_RUN = 0.02;

/* A few waits can be bad luck with the scheduler. So many are a pattern, even in a short run. */
static const uint64_t MANY_WAITS = 200;
static const uint64_t LEAST_OF_MANY_NS = 10 * WH_MS;

/* A stop of the whole process stretches every wait that is open, and is no culprit's doing. */
static struct wh_times *find_stopped(const struct wh_loss *loss)
{
    const struct wh_load *load = &loss->resource->process->load;
    struct wh_times *stopped = wh_times_new();
    WH_EACH_IN (const struct wh_example, wait, loss->resource->worst_waits)
        if (wait->op == loss->op)
            wh_times_add(stopped, wait->actor,
                         wh_stopped_during(load, wait->start_ns, wait->duration_ns));
    return stopped;
}

struct wh_loss wh_loss_of(const struct wh_resource *resource, enum wh_op op,
                          const struct wh_times *victims)
{
    return (struct wh_loss){resource, op, victims, wh_worst_wait(resource, op, victims),
                            .genuine_share = 1};
}

bool wh_is_harmful(const struct wh_loss *loss, double least_share)
{
    const struct wh_process *process = loss->resource->process;
    const struct wh_incident *worst = &loss->worst;
    uint64_t longest_ns = wh_minus(
        worst->duration_ns, wh_stopped_during(&process->load, worst->start_ns, worst->duration_ns));
    if ((double)longest_ns * loss->genuine_share >= WH_SPIKE_NS)
        return true;

    g_autoptr(wh_times) stopped = find_stopped(loss);
    double felt_ns = 0;
    WH_EACH_IN (const struct wh_party, victim, loss->victims->parties) {
        const struct wh_actor *actor = victim->actor;
        uint64_t stopped_ns = wh_times_get(stopped, victim->actor);
        double lost_ns = (double)wh_minus(victim->time_ns, stopped_ns) * loss->genuine_share;
        double life_ns = (double)wh_minus(actor->end_ns - actor->start_ns, stopped_ns);
        if (lost_ns >= least_share * life_ns)
            felt_ns += lost_ns;
    }
    uint64_t run_ns = wh_minus(process->end_ns - process->start_ns, process->load.stopped_ns);
    return felt_ns >= (double)(loss->waits >= MANY_WAITS ? LEAST_OF_MANY_NS : WH_LEAST_NS) &&
           felt_ns >= LEAST_SHARE_OF_RUN * (double)run_ns;
}

struct wh_finding *wh_finding_add_loss(struct wh_inquiry *inquiry, const struct wh_loss *loss)
{
    struct wh_finding *finding = wh_finding_add(inquiry, loss->resource);
    finding->cost_ns = loss->victims->total_ns;
    g_autoptr(wh_times) stopped = find_stopped(loss);
    WH_EACH_IN (const struct wh_party, victim, loss->victims->parties)
        finding->stopped_ns += MIN(victim->time_ns, wh_times_get(stopped, victim->actor));
    finding->harm_ns = (double)(finding->cost_ns - finding->stopped_ns) * loss->genuine_share;
    finding->worst = loss->worst;
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(loss->resource, loss->op);
    const struct wh_process *process = inquiry->process;
    WH_EACH (const struct wh_open, wait, unfinished)
        if (wait->duration_ns > process->end_ns - process->start_ns + WH_SPIKE_NS)
            finding->oldest_ns = MAX(finding->oldest_ns, wait->duration_ns);
    wh_choose_victims(finding, loss->victims);
    wh_locate_victims(finding, loss->op);
    return finding;
}

/* When a wait is worth a finding. docs/findings.md gives the same thresholds. */
#include "analysis/findings/rule.h"

static const double LEAST_SHARE_OF_RUN = 0.02;

/* A few waits can be bad luck with the scheduler. So many are a pattern, even in a short run. */
static const uint64_t MANY_WAITS = 200;
static const uint64_t LEAST_OF_MANY_NS = 10 * WH_MS;

bool wh_is_harmful(const struct wh_loss *loss, double least_share)
{
    const struct wh_process *process = loss->resource->process;
    if ((double)loss->worst.duration_ns * loss->genuine_share >= WH_SPIKE_NS)
        return true;

    double felt_ns = 0;
    WH_EACH_IN (const struct wh_party, victim, loss->victims->entries) {
        double lost_ns = (double)victim->time_ns * loss->genuine_share;
        double life_ns = (double)(victim->thread->end_ns - victim->thread->start_ns);
        if (lost_ns >= least_share * life_ns)
            felt_ns += lost_ns;
    }
    return felt_ns >= (double)(loss->waits >= MANY_WAITS ? LEAST_OF_MANY_NS : WH_LEAST_NS) &&
           felt_ns >= LEAST_SHARE_OF_RUN * (double)(process->end_ns - process->start_ns);
}

struct wh_finding *wh_finding_add_loss(struct wh_inquiry *inquiry, const struct wh_loss *loss)
{
    struct wh_finding *finding = wh_finding_add(inquiry, loss->resource);
    finding->cost_ns = loss->victims->total_ns;
    finding->harm_ns = (double)finding->cost_ns * loss->genuine_share;
    finding->worst = loss->worst;
    wh_choose_victims(finding, loss->victims);
    wh_locate_victims(finding, loss->op);
    return finding;
}

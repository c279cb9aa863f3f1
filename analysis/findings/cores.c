/* Waits for a core. They stretch every hold, so the rules must tell them from the program's own. */
#include "analysis/findings/rule.h"

static const double STARVED_BELOW = 0.7;

/* Of the time that the thread was ready to run, the share in which it had a core. */
static double core_share(const struct wh_thread *thread)
{
    return 1 - wh_share(thread->core_wait_ns, thread->cpu_ns + thread->core_wait_ns);
}

double wh_group_core_share(const struct wh_times *times)
{
    double share = 1;
    WH_EACH_IN (const struct wh_party, entry, times->entries) {
        share -= wh_share(entry->time_ns, times->total_ns) * (1 - core_share(entry->thread));
    }
    return MAX(share, 0);
}

void wh_advise_on_cores(struct wh_finding *finding, double genuine_share)
{
    if (genuine_share < STARVED_BELOW)
        wh_append(&finding->advice,
                  " The holders also lacked a core for about %s of that time: a less busy machine "
                  "or a higher CPU limit would shorten the wait.",
                  wh_percent(1 - genuine_share).text);
}

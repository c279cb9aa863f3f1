/* Waits for a core. They stretch every hold, so the rules must tell them from the program's own. */
#include "analysis/findings/rule.h"

static const double STARVED_BELOW = 0.7;
static const double LEAST_SHARE_OF_RUN = 0.25;
static const uint64_t LEAST_SHORTAGE_NS = 200 * WH_MS;

double wh_core_share(const struct wh_thread *thread)
{
    return 1 - wh_share(thread->core_wait_ns, thread->cpu_ns + thread->core_wait_ns);
}

double wh_ledger_core_share(const struct wh_ledger *ledger)
{
    double share = 1;
    for (guint i = 0; i < ledger->entries->len; i++) {
        const struct wh_party *entry = &g_array_index(ledger->entries, struct wh_party, i);
        share -= wh_share(entry->time_ns, ledger->total_ns) * (1 - wh_core_share(entry->thread));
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

char *wh_core_shortage(const struct wh_process *process)
{
    double lacking = wh_share(process->core_wait_ns, process->cpu_ns + process->core_wait_ns);
    if (process->core_wait_ns < LEAST_SHORTAGE_NS || 1 - lacking >= STARVED_BELOW ||
        wh_share(process->core_wait_ns, process->end_ns - process->start_ns) < LEAST_SHARE_OF_RUN)
        return NULL;
    return g_strdup_printf("Threads of process %u lacked a core rather than a lock for %s, %s of "
                           "the time that they were ready to run. Run fewer at once, or give the "
                           "process more CPU.",
                           process->pid, wh_duration(process->core_wait_ns).text,
                           wh_percent(lacking).text);
}

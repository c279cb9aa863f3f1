/* Waits for a core. They stretch every hold, so the rules must tell them from the program's own. */
#include "analysis/findings/rule.h"

#include "analysis/model/shortage.h"

static const double WORTH_TELLING_BELOW = 0.7;

/* Of the time that the thread was ready to run, the share in which it had a core. */
static double core_share(const struct wh_thread *thread)
{
    return 1 - wh_share(thread->core_wait_ns, thread->cpu_ns + thread->core_wait_ns);
}

double wh_group_core_share(const struct wh_times *times)
{
    double share = 1;
    WH_EACH_IN (const struct wh_party, party, times->parties) {
        share -= wh_share(party->time_ns, times->total_ns) * (1 - core_share(party->actor->thread));
    }
    return MAX(share, 0);
}

double wh_holders_core_share(const struct wh_resource *lock, const struct wh_times *holders)
{
    g_autoptr(wh_times) held = wh_times_new();
    WH_EACH (const struct wh_usage, usage, lock->usages)
        if (usage->op == WH_OP_ACQUIRE)
            wh_times_add(held, usage->actor, usage->held_ns);
    double share = 1;
    WH_EACH_IN (const struct wh_party, holder, holders->parties) {
        /* A thread that hardly runs may wait for a core most of that time, and still not long. */
        uint64_t held_ns = wh_times_get(held, holder->actor);
        double at_most = held_ns ? wh_share(holder->actor->thread->core_wait_ns, held_ns) : 1;
        share -= wh_share(holder->time_ns, holders->total_ns) *
                 MIN(1 - core_share(holder->actor->thread), at_most);
    }
    return MAX(share, 0);
}

void wh_advise_on_cores(struct wh_finding *finding, double genuine_share)
{
    if (genuine_share >= WORTH_TELLING_BELOW)
        return;
    g_autofree char *cause = wh_explain_shortage(finding->process);
    wh_append(&finding->advice, " The holders also lacked a core for about %s of that time. %s",
              wh_percent(1 - genuine_share).text, cause);
}

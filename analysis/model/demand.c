#include "analysis/model/demand.h"

#include "analysis/model/each.h"
#include "analysis/model/period.h"
#include "analysis/model/shortage.h"

/* A busy machine makes a thread that runs briefly wait long for it, so few are counted. */
static const double LEAST_SHARE = 0.75, LEAST_SHARE_BESIDE_A_LIBRARY = 0.3;
static const uint64_t LONG_NS = 500000000;

static bool are_neighbours(const struct wh_process *a, const struct wh_process *b)
{
    return a == b || (g_str_equal(a->host, b->host) && wh_cpus_of(a) == wh_cpus_of(b) &&
                      a->load.quota_millicores == b->load.quota_millicores &&
                      wh_overlap(WH_LIFE_OF(a), WH_LIFE_OF(b)));
}

bool wh_lacked_cores_most(const struct wh_process *process)
{
    if (!wh_lacked_cores(process))
        return false;
    WH_EACH (const struct wh_process, other, process->recording->processes) {
        int order = WH_COMPARE(other->core_wait_ns, process->core_wait_ns)
                        ?: WH_COMPARE(process->index, other->index);
        if (order > 0 && wh_lacked_cores(other) && are_neighbours(other, process))
            return false;
    }
    return true;
}

/* Not every kernel counts a throttled thread as waiting. Its waking within a wait is left out. */
static uint64_t ready_ns(const struct wh_thread *thread, double throttled_per_cpu)
{
    uint64_t free_ns = 0;
    for (enum wh_state state = 0; state < (int)WH_STATES; state++)
        free_ns += wh_is_waiting(state) ? 0 : thread->time_ns[state];
    uint64_t throttled_ns = (uint64_t)(throttled_per_cpu * (double)thread->cpu_ns);
    return MIN(thread->cpu_ns + MAX(thread->core_wait_ns, throttled_ns), free_ns);
}

static bool has_busy_library(const struct wh_process *process, double throttled_per_cpu)
{
    uint64_t sum_ns = 0;
    WH_EACH (const struct wh_thread, thread, process->threads)
        sum_ns += thread->origin ? ready_ns(thread, throttled_per_cpu) : 0;
    return sum_ns >= LONG_NS;
}

/* Where no other program took the cores, each wait for one is the program's own doing. */
static bool had_cores_to_itself(const struct wh_process *process)
{
    return process->load.time_ns &&
           wh_shortage_of(process).others_cores < 0.15 * wh_cpus_of(process);
}

static void add_runners(GArray *runners, const struct wh_process *process, double throttled_per_cpu,
                        bool alone)
{
    bool library = has_busy_library(process, throttled_per_cpu);
    double least = library ? LEAST_SHARE_BESIDE_A_LIBRARY : LEAST_SHARE;
    WH_EACH (const struct wh_thread, thread, process->threads) {
        uint64_t ready = ready_ns(thread, throttled_per_cpu);
        struct wh_runner runner = {thread, wh_minus(ready, thread->cpu_ns),
                                   wh_share(ready, wh_length(WH_LIFE_OF(thread)))};
        if (runner.weight >= least || (library && alone && ready >= LONG_NS))
            g_array_append_val(runners, runner);
    }
}

/* Takes each thread's readiness to be even over its life. */
static void weigh(struct wh_demand *demand, const struct wh_process *process, bool alone)
{
    uint64_t from_ns = UINT64_MAX, to_ns = 0, cpu_ns = 0, lacked_ns = 0;
    WH_EACH_IN (const struct wh_runner, runner, demand->runners) {
        if (runner->thread->process == process) {
            from_ns = MIN(from_ns, runner->thread->start_ns);
            to_ns = MAX(to_ns, runner->thread->end_ns);
        }
    }
    struct wh_period period = {from_ns, to_ns};
    demand->period_ns = wh_minus(to_ns, from_ns);
    for (guint i = demand->runners->len; i-- > 0;) {
        const struct wh_thread *thread = g_array_index(demand->runners, struct wh_runner, i).thread;
        if (wh_overlap(WH_LIFE_OF(thread), period) <
            MIN(wh_length(WH_LIFE_OF(thread)), demand->period_ns) / 4)
            g_array_remove_index(demand->runners, i);
    }
    double running = 0;
    WH_EACH_IN (struct wh_runner, runner, demand->runners) {
        const struct wh_thread *thread = runner->thread;
        double part = wh_share(wh_overlap(WH_LIFE_OF(thread), period), demand->period_ns);
        demand->threads += runner->weight *= part;
        demand->library_threads += thread->origin ? runner->weight : 0;
        running += part * wh_share(thread->cpu_ns, wh_length(WH_LIFE_OF(thread)));
        cpu_ns += thread->cpu_ns;
        lacked_ns += runner->lacked_ns;
    }
    /* More ran than one process has cores for: each has cores of its own. */
    demand->cores = MAX(demand->cores, (uint32_t)(running + 0.8));

    /* The work may come in bursts. If nothing else took the cores, their waits tell how dense. */
    double dense = MIN(demand->cores * (1 + wh_share(lacked_ns, cpu_ns)), demand->runners->len);
    if (alone && demand->library_threads > 0 && dense > demand->threads) {
        double scale = dense / demand->threads;
        demand->threads = dense;
        demand->library_threads *= scale;
        demand->period_ns = (uint64_t)((double)demand->period_ns / scale);
    }
}

struct wh_demand wh_demand_around(const struct wh_process *process)
{
    uint32_t cpus = wh_cpus_of(process), quota = (process->load.quota_millicores + 999) / 1000;
    bool is_quota = quota && quota < cpus && process->load.throttled_ns;
    struct wh_demand demand = {WH_ARRAY_OF(struct wh_runner), .cores = is_quota ? quota : cpus,
                               .is_quota = is_quota};
    uint64_t cpu_ns = 0;
    WH_EACH (const struct wh_process, other, process->recording->processes)
        cpu_ns += are_neighbours(other, process) ? other->cpu_ns : 0;
    bool alone = had_cores_to_itself(process);
    WH_EACH (const struct wh_process, other, process->recording->processes)
        if (are_neighbours(other, process))
            add_runners(demand.runners, other, wh_share(process->load.throttled_ns, cpu_ns), alone);
    weigh(&demand, process, alone);
    return demand;
}

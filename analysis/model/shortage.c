#include "analysis/model/shortage.h"

#include "analysis/model/each.h"
#include "analysis/model/period.h"
#include "analysis/model/words.h"

static const uint64_t LEAST_NS = 50000000;
/* The kernel counts a CPU's load in ticks of 10 ms. */
static const uint64_t SHORTEST_LOAD_NS = 100000000;

static bool matters(const struct wh_process *process, uint64_t lost_ns)
{
    return lost_ns >= MAX(LEAST_NS, process->cpu_ns / 4) &&
           lost_ns >= (process->end_ns - process->start_ns) / 10;
}

bool wh_lacked_cores(const struct wh_process *process)
{
    /* Not every kernel counts a throttled thread as waiting for a core. */
    return matters(process, process->core_wait_ns) ||
           (process->cpu_ns >= LEAST_NS && matters(process, process->load.throttled_ns));
}

/* Mean numbers of threads. */
struct demand {
    double running, ready;
};

/* What `other` asked of the CPUs during the time of `process`, had it done so evenly. */
static struct demand demand_of(const struct wh_process *other, const struct wh_process *process)
{
    uint64_t life_ns = other->end_ns - other->start_ns;
    uint64_t shared_ns = wh_overlap(WH_LIFE_OF(other), WH_LIFE_OF(process));
    double overlap = wh_share(shared_ns, process->end_ns - process->start_ns);
    return (struct demand){overlap * wh_share(other->cpu_ns + other->tracer_cpu_ns, life_ns),
                           overlap * wh_share(other->cpu_ns + other->core_wait_ns, life_ns)};
}

static struct demand demand_of_siblings(const struct wh_process *process)
{
    struct demand sum = {0};
    WH_EACH (const struct wh_process, other, process->recording->processes) {
        if (other != process && g_str_equal(other->host, process->host)) {
            struct demand demand = demand_of(other, process);
            sum.running += demand.running;
            sum.ready += demand.ready;
        }
    }
    return sum;
}

uint32_t wh_cpus_of(const struct wh_process *process)
{
    return process->load.cpus ?: process->cpus;
}

static bool is_crowded(const struct wh_process *process, const struct wh_shortage *shortage)
{
    return wh_cpus_of(process) && shortage->ready_threads > 1.25 * wh_cpus_of(process);
}

struct wh_shortage wh_shortage_of(const struct wh_process *process)
{
    const struct wh_load *load = &process->load;
    bool measured = load->time_ns >= SHORTEST_LOAD_NS;
    double busy = wh_share(load->busy_ns, load->time_ns);
    double own = wh_share(load->cpu_ns, load->time_ns);
    struct demand siblings = demand_of_siblings(process);
    /* More than its CPUs ran in all: they have CPUs of their own. */
    if (measured && own + siblings.running > 1.25 * busy)
        siblings = (struct demand){0};
    own += siblings.running;

    struct wh_shortage shortage = {
        .others_cores = CLAMP(busy - own, 0, wh_cpus_of(process)),
        .ready_threads = demand_of(process, process).ready + siblings.ready,
    };
    uint64_t lacked_ns = MIN(process->core_wait_ns, process->end_ns - process->start_ns);
    shortage.quota = load->quota_millicores && load->throttled_ns > lacked_ns / 4;
    shortage.others = measured &&
                      shortage.others_cores >= MAX(own / 3, 0.25 * wh_cpus_of(process)) &&
                      (!shortage.quota || busy >= 0.75 * wh_cpus_of(process));
    shortage.demand =
        measured && !shortage.quota && !shortage.others && is_crowded(process, &shortage);
    return shortage;
}

char *wh_explain_shortage(const struct wh_process *process)
{
    struct wh_shortage shortage = wh_shortage_of(process);
    uint32_t cpus = wh_cpus_of(process), millicores = process->load.quota_millicores;
    GString *words = g_string_new(NULL);
    if (shortage.quota)
        g_string_append_printf(words,
                               "Its cgroup used up a quota of %g core%s and was throttled for %s: "
                               "raise that CPU limit. ",
                               millicores / 1000.0, millicores == 1000 ? "" : "s",
                               wh_duration(process->load.throttled_ns).text);
    if (shortage.others)
        g_string_append_printf(words,
                               "The machine was busy: processes that were not traced used %.1f of "
                               "its %u core%s. ",
                               shortage.others_cores, cpus, wh_plural(cpus, "s"));
    if (!shortage.quota && !shortage.others && !shortage.demand)
        g_string_append(words, "The cause is unknown. ");
    if (is_crowded(process, &shortage))
        g_string_append_printf(
            words, "On average %.1f of the program's threads were ready to run, on %u core%s%s.",
            shortage.ready_threads, cpus, wh_plural(cpus, "s"),
            shortage.demand ? ": run fewer at once, or give it more cores" : "");
    return g_strchomp(g_string_free(words, false));
}

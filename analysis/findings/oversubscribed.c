/* oversubscribed: more of the program's threads wanted to run than it had cores for. */
#include "analysis/findings/rule.h"
#include "analysis/model/demand.h"

/* A library's threads wait for each other, but a few more workers than cores cost little. */
static const double WITH_A_LIBRARY = 1.4, WITHOUT = 2.5;
static const double LEAST_LIBRARY_SHARE = 0.2;
static const uint64_t SHORTEST_NS = 500 * WH_MS;

/* The origin of the threads of the library that asked for most. */
static const struct wh_stack *chief_origin(const struct wh_demand *demand, guint *threads)
{
    const struct wh_runner *chief = NULL;
    WH_EACH_IN (const struct wh_runner, runner, demand->runners)
        if (runner->thread->origin && (!chief || runner->weight > chief->weight))
            chief = runner;
    if (!chief || demand->library_threads < LEAST_LIBRARY_SHARE * demand->threads)
        return NULL;
    WH_EACH_IN (const struct wh_runner, runner, demand->runners) {
        const struct wh_stack *origin = runner->thread->origin;
        *threads += origin && origin->function->library == chief->thread->origin->function->library;
    }
    return chief->thread->origin;
}

/* Where each ran. A thread that lacks a core is sampled as blocked. */
static void locate(struct wh_parties *parties)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct wh_match running = {.states =
                                   WH_BIT(WH_GIL_HELD) | WH_BIT(WH_NOGIL_CPU) | WH_BIT(WH_BLOCKED)};
    WH_EACH_IN (const struct wh_party, party, parties->list) {
        struct wh_process *process = party->actor->thread->process;
        if (g_hash_table_add(seen, process)) {
            g_autoptr(GPtrArray) samples = wh_select(process->samples, running);
            wh_locate(parties, samples);
        }
    }
    WH_EACH_IN (struct wh_party, party, parties->list)
        party->stack = party->stack ?: party->actor->thread->origin;
}

/* The culprits are the threads that run the program's code, if any of those wanted a core. */
static void choose_parties(struct wh_finding *finding, const struct wh_demand *demand)
{
    g_autoptr(wh_times) all = wh_times_new();
    g_autoptr(wh_times) callers = wh_times_new();
    /* The rest of their wait is down to other programs. */
    double own_share = 1 - demand->cores / demand->threads;
    WH_EACH_IN (const struct wh_runner, runner, demand->runners) {
        const struct wh_thread *thread = runner->thread;
        uint64_t lost_ns =
            MIN(runner->lacked_ns,
                (uint64_t)(own_share * (double)(thread->cpu_ns + runner->lacked_ns)));
        wh_times_add(all, &thread->actor, lost_ns);
        if (!thread->origin)
            wh_times_add(callers, &thread->actor, lost_ns);
    }
    finding->cost_ns = all->total_ns;
    finding->harm_ns = (double)all->total_ns;
    wh_choose_victims(finding, all);
    wh_choose_culprits(finding, callers->total_ns ? callers : all);
    locate(&finding->victims);
    locate(&finding->culprits);
}

static guint count_processes(const struct wh_demand *demand)
{
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_runner, runner, demand->runners)
        g_hash_table_add(processes, runner->thread->process);
    return g_hash_table_size(processes);
}

static void summarise(struct wh_finding *finding, const struct wh_demand *demand)
{
    guint processes = count_processes(demand);
    wh_append(&finding->summary, "%.1f threads", demand->threads);
    if (processes > 1)
        wh_append(&finding->summary, " of %u processes", processes);
    double cores = demand->is_quota ? finding->process->load.quota_millicores / 1e3 : demand->cores;
    wh_append(&finding->summary,
              " wanted to run at a time on %s%g core%s, and lost %s in all to that.",
              demand->is_quota ? "a quota of " : "", cores, cores == 1 ? "" : "s",
              wh_duration(finding->cost_ns).text);
}

static void blame_library(struct wh_finding *finding, const struct wh_stack *origin, guint threads)
{
    g_autofree char *library = g_path_get_basename(origin->function->library);
    wh_append(&finding->summary, " %s made %s of the busy threads", library,
              wh_count(threads).text);
    bool has_caller =
        finding->culprits.list->len && !wh_party_at(&finding->culprits, 0)->actor->thread->origin;
    g_autofree char *at = wh_at_place(&finding->culprits);
    wh_append(&finding->summary, has_caller && *at ? ", while the program computed%s." : "%s.", at);
    finding->advice = g_strdup_printf(
        "Tell %s to use fewer threads, so that all its callers together have one for each core. "
        "Most such libraries have a setting, or read a variable such as OMP_NUM_THREADS as they "
        "load. Or run fewer callers at once.",
        library);
}

static void blame_program(struct wh_finding *finding)
{
    g_autofree char *at = wh_at_place(&finding->culprits);
    wh_append(&finding->summary, " They computed%s.", at);
    finding->advice = g_strdup("Run about as many at once as there are cores, or give the program "
                               "more. os.cpu_count() ignores both a quota and the CPU affinity.");
}

static void find(struct wh_inquiry *inquiry)
{
    if (!wh_lacked_cores_most(inquiry->process))
        return;
    struct wh_demand demand = wh_demand_around(inquiry->process);
    G_GNUC_UNUSED g_autoptr(GArray) runners = demand.runners;
    guint made = 0;
    const struct wh_stack *origin = chief_origin(&demand, &made);
    if (!demand.cores || demand.period_ns < SHORTEST_NS ||
        demand.threads < (origin ? WITH_A_LIBRARY : WITHOUT) * demand.cores)
        return;

    struct wh_finding *finding = wh_finding_add(inquiry, NULL);
    finding->activity = WH_DOING_COMPUTE;
    choose_parties(finding, &demand);
    summarise(finding, &demand);
    if (origin)
        blame_library(finding, origin, made);
    else
        blame_program(finding);
}

const struct wh_rule wh_oversubscribed_rule = {"oversubscribed", WH_TIER_DELAY, .in_process = find};

/* gil_contention: threads took turns with the GIL, in holds that were each unremarkable. */
#include "analysis/findings/pauses.h"

/* Any thread that wakes beside a busy one waits a little, so this is above the usual share. */
static const double LEAST_SHARE = 0.1;
static const uint64_t HARDLY_RAN_NS = 5 * WH_MS;

/* It gives the GIL up of its own accord, as for I/O, and then waits far longer than it held it. */
static bool trails_a_convoy(const struct wh_party *victim)
{
    const struct wh_thread *thread = victim->actor->thread;
    return thread->gil_voluntary > 4 * thread->gil_forced &&
           victim->time_ns > 2 * MIN(thread->time_ns[WH_GIL_HELD], thread->cpu_ns);
}

static bool is_in_join(const struct wh_stack *stack)
{
    for (; stack && stack->function->provenance <= WH_CODE_STDLIB; stack = stack->caller)
        if (g_str_equal(stack->function->name, "join") &&
            g_str_has_suffix(stack->function->file, "/threading.py"))
            return true;
    return false;
}

/* Sampling counts no drops. But threads that compute in turn get an even share of the GIL. */
static bool seems_a_convoy(const struct wh_party *victim, const struct wh_times *holders)
{
    const struct wh_thread *thread = victim->actor->thread;
    return thread->process->from_outside && thread->time_ns[WH_BLOCKED] &&
           victim->time_ns > UINT64_C(10) * holders->parties->len * thread->cpu_ns &&
           wh_times_most(holders) > holders->total_ns / 2;
}

/* A thread that polls `join` with a timeout has nothing to do with the GIL when it gets it. */
static struct wh_times *without_joins(const struct wh_times *victims, const struct wh_resource *gil)
{
    g_autoptr(wh_times) joining = wh_times_new();
    WH_EACH (const struct wh_tally, wait, gil->waits)
        if (is_in_join(wait->stack))
            wh_times_add(joining, wait->actor, wait->time_ns);
    struct wh_times *felt = wh_times_new();
    WH_EACH_IN (const struct wh_party, victim, victims->parties)
        wh_times_add(felt, victim->actor,
                     wh_minus(victim->time_ns, wh_times_get(joining, victim->actor)));
    return felt;
}

/*
 * A thread's last waits for a core are never read. So if one hardly ran before it ended, the rest
 * of its time with the GIL is taken for such a wait.
 */
static double find_genuine_share(const struct wh_times *holders)
{
    double unrun = 0;
    WH_EACH_IN (const struct wh_party, holder, holders->parties) {
        const struct wh_thread *thread = holder->actor->thread;
        uint64_t held_ns = thread->time_ns[WH_GIL_HELD];
        if (thread->ended && thread->cpu_ns < HARDLY_RAN_NS)
            unrun += wh_share(holder->time_ns, holders->total_ns) *
                     wh_share(wh_minus(held_ns, thread->cpu_ns), held_ns);
    }
    return MIN(wh_group_core_share(holders), 1 - unrun);
}

static void describe_convoy(struct wh_finding *finding)
{
    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *at = wh_at_place(&finding->culprits);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary = g_strdup_printf(
        "%s computed%s with the GIL, and %s to get it back%s: a convoy, in which each I/O call "
        "or sleep costs a switch interval (%s).",
        culprits, at, waited, wh_event_loop_victim(finding) ? ", delaying an asyncio loop" : "",
        wh_duration(finding->process->switch_interval_ns).text);
    finding->advice = g_strdup(
        "Move the computation to another process, or to code that releases the GIL. Failing that, "
        "make fewer and larger I/O calls, or lower sys.setswitchinterval().");
}

static void describe_turns(struct wh_finding *finding)
{
    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *at = wh_at_place(&finding->culprits);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary =
        g_strdup_printf("%s ran Python code%s%s, and %s for the GIL.", culprits,
                        finding->culprits.list->len > 1 ? " in turn" : "", at, waited);
    finding->advice = g_strdup(
        "Only one thread runs Python code at a time, so more threads add no speed here. Use "
        "processes, a library that releases the GIL, or a free-threaded Python.");
}

static void locate_culprits(struct wh_finding *finding)
{
    wh_locate(&finding->culprits, finding->resource->blame_samples);
    g_autoptr(GPtrArray) running =
        wh_select(finding->process->samples, (struct wh_match){.states = WH_BIT(WH_GIL_HELD)});
    wh_locate(&finding->culprits, running);
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *gil)
{
    if (!wh_is_gil(gil))
        return;
    g_autoptr(wh_times) victims = wh_times_new();
    g_autoptr(wh_times) holders = wh_times_new();
    g_autoptr(wh_times) hogs = wh_times_new(); /* holders that had to be asked to let go */
    WH_EACH (const struct wh_tally, blame, gil->blames) {
        if (blame->actor == blame->waiter || g_hash_table_contains(inquiry->explained, blame))
            continue;
        wh_times_add(victims, blame->waiter, blame->time_ns);
        wh_times_add(holders, blame->actor, blame->time_ns);
        if (blame->cause != WH_CAUSE_HOLD)
            wh_times_add(hogs, blame->actor, blame->time_ns);
    }
    double genuine = find_genuine_share(holders);
    g_autoptr(wh_times) felt = without_joins(victims, gil);
    /* Without its worst wait, since one long turn is no spike. */
    struct wh_loss loss = {gil, WH_OP_ACQUIRE, felt, .genuine_share = genuine};
    if (!wh_is_harmful(&loss, LEAST_SHARE))
        return;

    loss.victims = victims;
    loss.worst = wh_worst_wait(gil, WH_OP_ACQUIRE, victims);
    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    finding->activity = WH_DOING_COMPUTE;

    bool convoy = 2 * hogs->total_ns > holders->total_ns &&
                  trails_a_convoy(wh_party_at(&finding->victims, 0));
    wh_choose_culprits(finding, convoy ? hogs : holders);
    locate_culprits(finding);
    if (convoy || seems_a_convoy(wh_party_at(&finding->victims, 0), holders))
        describe_convoy(finding);
    else
        describe_turns(finding);
    wh_advise_on_cores(finding, genuine);
}

static bool judges(const struct wh_resource *resource, G_GNUC_UNUSED enum wh_op op)
{
    return resource->category == WH_CATEGORY_GIL;
}

const struct wh_rule wh_gil_contention_rule = {"gil_contention", WH_TIER_DELAY, .in_resource = find,
                                               .judges = judges};

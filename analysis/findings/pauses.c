#include "analysis/findings/pauses.h"

static struct wh_incident longest_hold(const struct wh_resource *gil, enum wh_cause cause,
                                       const struct wh_stack *line)
{
    struct wh_incident worst = {0};
    WH_EACH_IN (const struct wh_example, hold, gil->worst_holds) {
        const struct wh_stack *stack = hold->running_stack ? hold->running_stack : hold->stack;
        bool here = !line || wh_same_line(stack, line) || wh_same_line(hold->stack, line);
        /* The hold may have begun long before anyone wanted the GIL. */
        uint64_t felt_ns = MIN(hold->duration_ns, hold->caused_ns);
        if (hold->cause == cause && here && felt_ns > worst.duration_ns)
            worst = (struct wh_incident){hold->start_ns + hold->duration_ns - felt_ns, felt_ns,
                                         .holder = hold->actor, .holder_stack = stack};
    }
    return worst;
}

/* The longest time that a collection and a wait went on together. */
static struct wh_incident longest_collection(const struct wh_resource *gil)
{
    struct wh_incident worst = {0};
    WH_EACH_IN (const struct wh_example, gc, gil->process->worst_gcs) {
        if (gc->duration_ns <= worst.duration_ns)
            break;
        WH_EACH_IN (const struct wh_example, wait, gil->worst_waits) {
            uint64_t from = MAX(gc->start_ns, wait->start_ns);
            uint64_t to = MIN(gc->start_ns + gc->duration_ns, wait->start_ns + wait->duration_ns);
            if (to > from + worst.duration_ns)
                worst = (struct wh_incident){from, to - from, .holder = gc->actor,
                                             .holder_stack = gc->stack};
        }
    }
    return worst;
}

static struct wh_incident longest_pause(const struct wh_resource *gil, enum wh_cause cause,
                                        const struct wh_stack *line, const struct wh_times *victims)
{
    struct wh_incident worst =
        cause == WH_CAUSE_GC ? longest_collection(gil) : longest_hold(gil, cause, line);
    /* One hold can have several causes, and only this one's part counts. */
    worst.duration_ns = MIN(worst.duration_ns, wh_times_most(victims));

    struct wh_incident wait = wh_worst_wait(gil, WH_OP_ACQUIRE, victims);
    /* A stop of the world is recorded only as the others' waits. */
    bool only_evidence = wait.unfinished || (wh_has(gil, WH_IS_PAUSE) && !worst.duration_ns);
    if (only_evidence && wait.duration_ns > worst.duration_ns)
        return wait;
    if (wait.start_ns < worst.start_ns + worst.duration_ns &&
        worst.start_ns < wait.start_ns + wait.duration_ns) {
        worst.waiter = wait.waiter;
        worst.waiter_stack = wait.waiter_stack;
    }
    return worst;
}

/*
 * A holder that loses its core keeps the GIL, which looks like a stall. This is the share of the
 * pauses that is sure not to be that: as if each holder's whole wait for a core fell inside them.
 */
static double proven_share(const struct wh_times *victims, const struct wh_times *holders)
{
    /* Pauses last as long as their worst victim waited, or longer if the victims differ. */
    uint64_t paused_ns = wh_times_most(victims), core_wait_ns = 0;
    WH_EACH_IN (const struct wh_party, holder, holders->parties)
        core_wait_ns += holder->actor->thread->core_wait_ns;
    return paused_ns > core_wait_ns ? wh_share(paused_ns - core_wait_ns, paused_ns) : 0;
}

struct wh_finding *wh_find_pause(struct wh_inquiry *inquiry, const struct wh_resource *gil,
                                 const GPtrArray *blames, const struct wh_stack *line)
{
    if (!blames->len)
        return NULL;
    enum wh_cause cause = ((const struct wh_tally *)blames->pdata[0])->cause;
    g_autoptr(wh_times) holders = wh_times_new();
    g_autoptr(wh_times) victims = wh_times_new();
    WH_EACH (const struct wh_tally, blame, blames) {
        wh_times_add(holders, blame->actor, blame->time_ns);
        wh_times_add(victims, blame->waiter, blame->time_ns);
    }

    struct wh_incident worst = longest_pause(gil, cause, line, victims);
    double genuine = wh_group_core_share(holders);
    if (cause == WH_CAUSE_STALL) {
        double proven = proven_share(victims, holders);
        bool spike = (double)worst.duration_ns * genuine >= WH_SPIKE_NS;
        genuine = spike ? MAX(genuine, proven) : proven;
    }
    struct wh_loss loss = {gil, WH_OP_ACQUIRE, victims, worst, .genuine_share = genuine};
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE))
        return NULL;

    for (guint i = 0; i < blames->len; i++)
        g_hash_table_add(inquiry->explained, blames->pdata[i]);
    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    if (worst.duration_ns >= WH_LEAST_NS)
        finding->harm_ns *= WH_FREEZE_WEIGHT;

    g_autoptr(GPtrArray) samples =
        wh_select(gil->blame_samples, (struct wh_match){.causes = WH_BIT(cause)});
    wh_choose_culprits(finding, holders);
    wh_locate(&finding->culprits, blames);
    wh_locate(&finding->culprits, samples);
    return finding;
}

const struct wh_actor *wh_event_loop_victim(const struct wh_finding *finding)
{
    WH_EACH_IN (const struct wh_party, victim, finding->victims.list) {
        for (const struct wh_stack *frame = victim->stack; frame; frame = frame->caller)
            if (g_str_has_suffix(frame->function->file, "/asyncio/base_events.py") ||
                g_str_has_suffix(frame->function->file, "/asyncio/runners.py"))
                return victim->actor;
    }
    return NULL;
}

char *wh_pause_effect(const struct wh_finding *finding)
{
    char *effect = g_strdup("");
    const struct wh_incident *worst = &finding->worst;
    uint64_t stopped_ns =
        wh_stopped_during(&finding->process->load, worst->start_ns, worst->duration_ns);
    /* Without the stop, it may not have been the longest. */
    if (worst->duration_ns && !stopped_ns)
        wh_append(&effect, " for up to %s at a time", wh_duration(worst->duration_ns).text);
    g_autofree char *waited = wh_victims_waited(finding);
    wh_append(&effect, ", and %s", waited);
    const struct wh_actor *loop = wh_event_loop_victim(finding);
    if (loop && finding->victims.list->len == 1)
        wh_append(&effect, ", with every task of its asyncio loop");
    else if (loop)
        wh_append(&effect, ", with every task of the asyncio loop in %s", loop->name);
    return effect;
}

/* Who had a lock on a file, where the holds that were seen do not account for the waits. */
#include "analysis/findings/rule.h"

/* Where the actor took its longest hold. */
static const struct wh_stack *taken_at(const struct wh_resource *lock, const struct wh_actor *actor)
{
    const struct wh_stack *stack = NULL;
    uint64_t longest_ns = 0;
    WH_EACH_IN (const struct wh_example, hold,
                actor->thread->process->history.strands[WH_STRAND_HOLDS]) {
        if (hold->actor == actor && wh_is_within(hold->resource, lock) &&
            hold->duration_ns > longest_ns) {
            longest_ns = hold->duration_ns;
            stack = hold->stack;
        }
    }
    return stack;
}

static bool blame_waiter_itself(struct wh_finding *finding)
{
    const struct wh_resource *lock = finding->resource;
    g_autoptr(wh_times) waiters = wh_times_new();
    WH_EACH (const struct wh_usage, usage, lock->usages)
        if (usage->reentries && 2 * usage->reentries >= usage->contentions)
            wh_times_add(waiters, usage->actor, usage->wait_ns);
    if (2 * waiters->total_ns < finding->cost_ns)
        return false;
    wh_choose_culprits(finding, waiters);
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        culprit->stack = culprit->acquired_stack = taken_at(lock, culprit->actor);
    g_autofree char *names = wh_name_parties(&finding->culprits);
    g_autofree char *name = wh_name_resource(lock);
    g_autofree char *waits_at = wh_at_place(&finding->victims);
    g_autofree char *took_at = wh_at_place(&finding->culprits);
    finding->summary = g_strdup_printf(
        "%s waited %s%s for %s, which the same thread had taken%s and not released.", names,
        wh_duration(waiters->total_ns).text, waits_at, name, took_at);
    finding->advice = g_strdup(
        "A second descriptor or connection is kept out by the first, even in one thread. Use the "
        "first again, or release or commit it before using the second.");
    return true;
}

static bool is_traced(const struct wh_thread *taker)
{
    WH_EACH (const struct wh_process, process, taker->process->recording->processes)
        if (process->pid == taker->process->pid && process->host == taker->process->host)
            return true;
    return false;
}

static void blame_untraced(struct wh_finding *finding)
{
    const struct wh_resource *lock = finding->resource;
    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *name = wh_name_resource(lock);
    g_autofree char *at = wh_at_place(&finding->victims);
    struct wh_party culprit = {.actor = &lock->taker->actor,
                               .time_ns = MIN(finding->cost_ns, lock->unattributed_ns)};
    if (!lock->had_other_takers)
        g_array_append_val(finding->culprits.list, culprit);
    finding->summary = g_strdup_printf(
        lock->had_other_takers
            ? "%s%s for %s, which other processes had taken. The last one seen, %s, is not traced."
            : "%s%s for %s, which %s had taken. That process is not traced.",
        waited, at, name, lock->taker->actor.name);
    finding->advice =
        g_strdup("Look in that program for what it does while it has the lock. If it "
                 "is Python, record both together. lslocks lists who has a lock now.");
}

/* The kernel named a traced process as the holder, though that had closed the file. */
static void blame_inherited_copy(struct wh_finding *finding)
{
    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *name = wh_name_resource(finding->resource);
    g_autofree char *at = wh_at_place(&finding->victims);
    finding->summary =
        g_strdup_printf("%s%s for %s. It was taken by %s, and who had it by then was not seen.",
                        waited, at, name, finding->resource->taker->actor.name);
    finding->advice = g_strdup(
        "A lock by flock lasts until every copy of its descriptor is closed, so a child that was "
        "forked during a hold keeps it. Release it with LOCK_UN, and not only by closing the "
        "file.");
}

/* One who sleeps between tries loses far more than the hold that it met. */
static bool blame_brief_holders(struct wh_finding *finding)
{
    const struct wh_resource *lock = finding->resource;
    g_autoptr(wh_times) waiters = wh_wait_times(lock, WH_OP_ACQUIRE);
    g_autoptr(wh_times) holders = wh_times_new();
    WH_EACH (const struct wh_usage, usage, lock->usages)
        if (usage->actor != wh_times_sole_actor(waiters))
            wh_times_add(holders, usage->actor,
                         wh_scale(finding->cost_ns, usage->held_ns,
                                  MAX(lock->total[WH_OP_ACQUIRE].held_ns, 1)));
    if (!holders->total_ns)
        return false;
    wh_choose_culprits(finding, holders);
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        culprit->stack = culprit->acquired_stack = taken_at(lock, culprit->actor);
    wh_locate_acquisitions(&finding->culprits, lock->blames);
    wh_locate_acquisitions(&finding->culprits, lock->waits);
    g_autofree char *names = wh_name_parties(&finding->culprits);
    g_autofree char *name = wh_name_resource(lock);
    g_autofree char *at = wh_at_place(&finding->culprits);
    g_autofree char *waited = wh_victims_waited(finding);
    finding->summary = g_strdup_printf("%s held %s briefly%s, and %s for it, asleep between tries.",
                                       names, name, at, waited);
    finding->advice = g_strdup(
        "A waiter that sleeps between tries goes on sleeping once the lock is free. Take the lock "
        "less often, in batches or from one writer, or take turns by a lock that wakes its "
        "waiters.");
    return true;
}

/* Whether its waits were loops of tries, and not calls that the kernel ends at the release. */
static bool is_polled(const struct wh_resource *lock, const struct wh_times *holders)
{
    return lock->total[WH_OP_ACQUIRE].failed_tries ||
           (lock->kind == WH_KIND_RANGE_LOCK && holders->total_ns);
}

bool wh_blame_for_file(struct wh_finding *finding, const struct wh_times *holders)
{
    const struct wh_resource *lock = finding->resource;
    if (!wh_has(lock, WH_BELONGS_TO_PROCESS))
        return false;
    if (blame_waiter_itself(finding))
        return true;
    if (lock->taker && !is_traced(lock->taker)) {
        blame_untraced(finding);
        return true;
    }
    if (holders->total_ns && is_polled(lock, holders))
        return blame_brief_holders(finding);
    if (lock->taker && lock->kind == WH_KIND_FLOCK) {
        blame_inherited_copy(finding);
        return true;
    }
    return false;
}

/* lock_contention: threads waited for a lock of any kind that another thread had. */
#include "analysis/findings/rule.h"

static struct wh_times *find_holders(const struct wh_resource *lock)
{
    struct wh_times *holders = wh_times_new();
    WH_EACH (const struct wh_tally, blame, lock->blames) {
        if (blame->actor && blame->actor != blame->waiter)
            wh_times_add(holders, blame->actor, blame->time_ns);
    }
    return holders;
}

/* A thread that got a lock after waiting for it has held it, though no hold was seen. */
static void blame_fellow_waiters(struct wh_finding *finding, const struct wh_times *victims)
{
    wh_choose_culprits(finding, victims);
    if (finding->culprits.list->len < 2)
        g_array_set_size(finding->culprits.list, 0);
    wh_locate_acquisitions(&finding->culprits, finding->resource->waits);
}

/* Its holds are short, and so many that they account for the waiting. */
static bool is_hot(const struct wh_resource *lock, const struct wh_times *victims)
{
    static const uint64_t BRIEF_NS = WH_MS / 10;
    const struct wh_usage *total = &lock->total[WH_OP_ACQUIRE];
    return MAX(total->held_ns, wh_times_most(victims)) < BRIEF_NS * total->acquisitions;
}

/* Whether the worst culprit ended with the lock held. */
static bool was_abandoned(const struct wh_finding *finding)
{
    if (!finding->culprits.list->len)
        return false;
    const struct wh_actor *holder = wh_party_at(&finding->culprits, 0)->actor;
    WH_EACH (const struct wh_usage, usage, finding->resource->usages)
        if (usage->actor == holder && usage->abandoned)
            return holder->end_ns <
                   finding->worst.start_ns +
                       finding->worst.duration_ns / (finding->worst.unfinished ? 1 : 2);
    return !holder->measured && !holder->thread->inherited; /* it ended before the recording */
}

static const char *advice_for_unseen(const struct wh_resource *lock)
{
    if (wh_has(lock, WH_CROSSES_PROCESSES))
        return "The holder is probably in another process: look there for what it does with the "
               "lock.";
    if (lock->process->missed[WH_LIMIT_THREADS])
        return "The holder is unknown. It may be one of the threads that were not traced.";
    if (lock->process->from_outside)
        return "The holder cannot be told from outside. 'whoheld run' sees every acquisition.";
    if (lock->waits_only)
        return "The holder is unknown, since only waits are seen for this kind of lock.";
    return "The holder is unknown. It may be in another process that shares the lock, or have "
           "taken it in a way that is not traced.";
}

static const char *advice_for(const struct wh_finding *finding, bool hot)
{
    const char *particular = wh_wording_of(finding->resource->kind)->contention_advice;
    if (particular)
        return particular;
    if (was_abandoned(finding))
        return "Release it on every path, as a `with` statement does, so that an exception or an "
               "early return cannot skip that.";
    if (!finding->culprits.list->len && !hot)
        return advice_for_unseen(finding->resource);
    switch (finding->activity) {
    case WH_DOING_SLEEP:
        return "Release the lock before sleeping: keep it only while shared data is touched.";
    case WH_DOING_IO:
        return "Do the I/O outside the lock: copy what it needs and release first, or hand the "
               "I/O to a thread of its own through a queue.";
    case WH_DOING_WAIT:
        return "The holder was itself waiting. Release the lock before that wait, or shorten it.";
    default:
        break;
    }
    if (hot && wh_has(finding->resource, WH_IS_NATIVE))
        return "Native code takes this lock very often, so more threads add no speed. Look for a "
               "setting of that library that avoids the lock, or use processes.";
    if (hot)
        return "Each hold is short, but there are very many. Take the lock once for a batch, or "
               "give each thread its own data.";
    if (finding->activity == WH_DOING_UNKNOWN)
        return "What the holder did meanwhile is unknown. Keep the lock only while shared data is "
               "touched.";
    return "Do the work before taking the lock and only publish its result inside, or split the "
           "lock so that unrelated work does not share it.";
}

static char *summarise(const struct wh_finding *finding)
{
    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *lock = wh_name_resource(finding->resource);
    if (!finding->culprits.list->len)
        return g_strdup_printf("%s for %s, whose holder was not seen.", waited, lock);

    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *until = wh_if_unfinished(finding, ", until");
    if (was_abandoned(finding))
        return g_strdup_printf("%s ended with %s still held, and %s for it%s.",
                               wh_party_at(&finding->culprits, 0)->actor->name, lock, waited,
                               until);
    g_autofree char *doing = wh_while_doing(finding);
    return g_strdup_printf("%s held %s%s%s, and %s for it%s.", culprits, lock,
                           finding->culprits.list->len > 1 ? " in turn" : "", doing, waited, until);
}

static bool are_known(const struct wh_times *holders, const struct wh_resource *lock)
{
    return holders->total_ns >= lock->total[WH_OP_ACQUIRE].wait_ns / 10;
}

/* From outside a holder can be missed. But a signal has no holder at all, and only one waiter. */
static bool seems_contended(const struct wh_resource *lock)
{
    const struct wh_process *process = lock->process;
    uint64_t alone_ns = lock->instances * (process->end_ns - process->start_ns);
    return process->from_outside && (lock->blames->len || lock->wait_ns > alone_ns);
}

static bool judges(const struct wh_resource *lock, enum wh_op op)
{
    if (lock->category != WH_CATEGORY_LOCK || op != WH_OP_ACQUIRE || wh_is_signal(lock))
        return false;
    /* If every hold of a Lock is seen, its waiters held it themselves, and awaited a signal. */
    g_autoptr(wh_times) holders = find_holders(lock);
    return !wh_has(lock, WH_ANYONE_RELEASES) || wh_has(lock, WH_CROSSES_PROCESSES) ||
           are_known(holders, lock) || seems_contended(lock) ||
           lock->process->missed[WH_LIMIT_THREADS];
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *lock)
{
    const struct wh_usage *total = &lock->total[WH_OP_ACQUIRE];
    if (!total->wait_ns || !judges(lock, WH_OP_ACQUIRE))
        return;

    g_autoptr(wh_times) victims = wh_wait_times(lock, WH_OP_ACQUIRE);
    g_autoptr(wh_times) holders = find_holders(lock);
    struct wh_conduct conduct = wh_conduct_of(lock->blame_samples);
    /* A hold spent asleep or waiting is no longer for a lack of cores. */
    double off_cpu =
        conduct.share[WH_DOING_SLEEP] + conduct.share[WH_DOING_IO] + conduct.share[WH_DOING_WAIT];
    double genuine = off_cpu + (1 - off_cpu) * wh_holders_core_share(lock, holders);
    struct wh_loss loss = wh_loss_of(lock, WH_OP_ACQUIRE, victims);
    loss.waits = total->contentions;
    loss.genuine_share = genuine;
    if (!wh_is_harmful(&loss, WH_LEAST_SHARE) ||
        wh_is_turn_to_listen(lock, are_known(holders, lock)))
        return;

    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    if (!are_known(holders, lock) && wh_blame_for_file(finding, holders))
        return;
    bool hot = is_hot(lock, victims);
    if (are_known(holders, lock)) {
        wh_choose_culprits(finding, holders);
        wh_locate(&finding->culprits, lock->blame_samples);
        wh_locate_acquisitions(&finding->culprits, lock->blames);
    } else if ((lock->waits_only || hot) && !lock->process->from_outside) {
        blame_fellow_waiters(finding, victims);
    }
    if (finding->culprits.list->len) {
        wh_finding_set_conduct(finding, &conduct);
        wh_look_upstream(finding, WH_OP_ACQUIRE);
    }

    finding->summary = summarise(finding);
    finding->advice = g_strdup(advice_for(finding, hot));
    if (wh_wording_of(lock->kind)->release_advice && finding->culprits.list->len)
        wh_append(&finding->advice, " %s", wh_wording_of(lock->kind)->release_advice);
    if (!hot && wh_sees_holds(lock) && finding->culprits.list->len &&
        lock->unattributed_ns > finding->cost_ns / 2)
        wh_append(&finding->advice, " For %s of the waiting, the holder is unknown.",
                  wh_percent(wh_share(lock->unattributed_ns, finding->cost_ns)).text);
    wh_advise_on_cores(finding, genuine);
}

const struct wh_rule wh_lock_contention_rule = {"lock_contention", WH_TIER_DELAY,
                                                .in_resource = find, .judges = judges};

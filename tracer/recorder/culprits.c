/* The part of a sample that asks who keeps whom waiting right now, and doing what. */
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/open.h"
#include "tracer/recorder/sampler.h"
#include "tracer/state/batch.h"
#include "tracer/state/gil.h"
#include "tracer/state/hold.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/share.h"
#include "tracer/state/thread.h"

enum {
    MOST_WANTED = 256,
    MOST_CULPRITS = 1024,
    MOST_KERNEL_READS = 16,
};

/* A lock, queue or semaphore that is being waited for. */
struct wanted {
    struct wh_instance *instance;
    uint64_t waiters[WH_OP_PUT + 1];
    uint64_t longest_since_ns;
    uint32_t culprits;
};

static struct wanted wanted[MOST_WANTED];
static size_t wanted_count;
static bool some_lack_holds;

static struct {
    struct wh_live_thread *thread;
    struct wanted *wanted;
} culprits[MOST_CULPRITS];
static size_t culprit_count;

static struct wanted *find_wanted(const struct wh_instance *instance)
{
    size_t mark = instance->seen_mark;
    return mark < wanted_count && wanted[mark].instance == instance ? &wanted[mark] : NULL;
}

static struct wanted *add_wanted(struct wh_instance *instance)
{
    if (!find_wanted(instance) && wanted_count < MOST_WANTED) {
        instance->seen_mark = (uint16_t)wanted_count;
        wanted[wanted_count++] =
            (struct wanted){.instance = instance, .longest_since_ns = UINT64_MAX};
        some_lack_holds |= instance->found_by == WH_BY_WAIT ||
                           (WH_LOAD(instance->owner) && !WH_LOAD(instance->hold));
    }
    return find_wanted(instance);
}

/* A pool's first loans must be sampled too, before anything has come back to prove it one. */
static bool may_lend(const struct wh_instance *instance)
{
    return instance->resource->lends ||
           (!instance->resource->is_consumed && wh_instance_has(instance, WH_MAY_LEND));
}

static void note_waiter(const struct wh_wait *live)
{
    struct wh_wait wait;
    struct wh_instance *instance = wh_copy_wait(live, &wait) ? wh_awaited_instance(&wait) : NULL;
    /* A consumer with nothing to get is idle, unless the items are lent out. */
    if (!instance || wait.awaited.op > WH_OP_PUT ||
        (wait.awaited.op == WH_OP_GET && !may_lend(instance)))
        return;
    struct wanted *target = add_wanted(instance);
    if (target) {
        target->waiters[wait.awaited.op]++;
        target->longest_since_ns = wh_min(target->longest_since_ns, wait.start_ns);
    }
}

static void add_culprit(struct wh_live_thread *thread, struct wanted *target)
{
    if (target && culprit_count < MOST_CULPRITS) {
        culprits[culprit_count].thread = thread;
        culprits[culprit_count++].wanted = target;
        target->culprits++;
    }
}

/* Its waiters may be in other processes, and only the semaphore itself counts them all. */
static void note_sleepers(struct wh_instance *instance, bool is_loan)
{
    const struct wh_live_share *share = wh_share_of(instance);
    bool is_queue = wh_instance_has(instance, WH_IS_COMPOUND);
    /* Those behind a queue's own lock are idle, or wait for the pipe as its holder does. */
    uint32_t sleepers = share && (is_loan || !is_queue) ? wh_share_sleepers(share) : 0;
    if (sleepers && add_wanted(instance))
        find_wanted(instance)->waiters[is_queue ? WH_OP_PUT : WH_OP_ACQUIRE] = sleepers;
}

static void note_hold(struct wh_live_thread *thread, const struct wh_hold *live, bool is_loan)
{
    struct wh_hold hold;
    if (!wh_copy_hold(live, &hold) || (!is_loan && hold.released_ns))
        return;
    uint64_t tasks = is_loan && wh_instance_has(hold.instance, WH_HAS_WORKERS)
                         ? wh_queue_depth(hold.instance)
                         : 0;
    if (tasks && add_wanted(hold.instance))
        find_wanted(hold.instance)->waiters[WH_OP_PUT] = tasks;
    note_sleepers(hold.instance, is_loan);
    add_culprit(thread, find_wanted(hold.instance));
}

static void note_holds(struct wh_live_thread *thread)
{
    note_hold(thread, &thread->gil.hold, false);
    WH_EACH_HOLD (hold, &thread->actor)
        note_hold(thread, hold, false);
    WH_EACH_LOAN (loan, &thread->actor)
        note_hold(thread, loan, true);
    for (size_t i = 0; some_lack_holds && i < wanted_count; i++) {
        const struct wh_instance *instance = wanted[i].instance;
        if ((instance->owner == thread->actor.id && !WH_LOAD(instance->hold)) ||
            wh_has_file_lock(thread, instance))
            add_culprit(thread, &wanted[i]);
    }
}

static enum wh_cause cause_of(const struct wh_live_thread *thread, const struct wanted *target,
                              uint64_t now)
{
    if (target->instance->found_by != WH_BY_GIL)
        return WH_CAUSE_HOLD;
    if (WH_LOAD(thread->collection.is_on))
        return WH_CAUSE_GC;
    uint64_t since = wh_max(target->longest_since_ns, WH_LOAD(thread->gil.hold.start_ns));
    return wh_since(since, now) > wh_gil_stall_ns(target->instance) ? WH_CAUSE_STALL
                                                                    : WH_CAUSE_HOLD;
}

static struct wh_tally_key describe(const struct wh_live_thread *thread,
                                    const struct wanted *target, uint64_t now, int *kernel_reads)
{
    struct wh_tally_key key = {
        .type = WH_EVENT_blame_sample,
        .resource = wh_resource_id(target->instance->resource),
        .thread = thread->id,
        .stack = thread->seen.stack,
        .state = thread->seen.state,
        .cause = cause_of(thread, target, now),
    };
    struct wh_wait wait;
    if (wh_copy_wait(&thread->gil.wait, &wait) || wh_copy_wait(&thread->actor.wait, &wait)) {
        key.activity = WH_DOING_WAIT;
        key.other = wh_resource_id(wait.awaited.resource);
    } else if (WH_LOAD(thread->collection.is_on)) {
        key.activity = WH_DOING_GC;
    } else if (key.state == WH_GIL_HELD && key.cause != WH_CAUSE_STALL) {
        key.activity = WH_DOING_COMPUTE;
    } else if ((*kernel_reads)++ < MOST_KERNEL_READS) {
        key.activity = wh_kernel_call(thread->tid).activity;
    }
    return key;
}

void wh_sample_blame(uint64_t now, uint64_t interval_ns)
{
    wanted_count = culprit_count = 0;
    some_lack_holds = false;
    WH_EACH_THREAD (thread) {
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE) {
            note_waiter(&thread->actor.wait);
            note_waiter(&thread->gil.wait);
        }
    }
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE)
            note_holds(thread);

    int kernel_reads = 0;
    for (size_t i = 0; i < culprit_count; i++) {
        const struct wanted *target = culprits[i].wanted;
        struct wh_tally_key key = describe(culprits[i].thread, target, now, &kernel_reads);
        for (key.op = 0; key.op < WH_LENGTH(target->waiters); key.op++)
            if (target->waiters[key.op])
                wh_tally(&key, 1, target->waiters[key.op] * interval_ns / target->culprits);
    }
}

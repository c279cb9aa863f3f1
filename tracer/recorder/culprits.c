/* The part of a sample that asks who keeps whom waiting right now, and doing what. */
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/open.h"
#include "tracer/recorder/sampler.h"
#include "tracer/state/batch.h"
#include "tracer/state/gil.h"
#include "tracer/state/hold.h"
#include "tracer/state/keeper.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/share.h"
#include "tracer/state/task.h"
#include "tracer/state/thread.h"

enum {
    MOST_WANTED = 256,
    MOST_CULPRITS = 1024,
    MOST_KERNEL_READS = 16,
};

/* A lock, queue or semaphore that is being waited for. */
struct wanted {
    struct wh_instance *instance;
    uint64_t waiters[WH_COUNT_OF(op)]; /* by `start`, the items that wait for a worker */
    uint64_t longest_since_ns;
    uint32_t holders, borrowers;
};

static struct wanted wanted[MOST_WANTED];
static size_t wanted_count;
static bool some_lack_holds;

static struct culprit {
    struct wh_live_thread *thread; /* NULL for a task, and if it has ended */
    struct wanted *wanted;
    uint32_t actor, loan_stack;
    bool is_loan;
    const struct wh_task_actor *task;
} culprits[MOST_CULPRITS];
static size_t culprit_count;

/* The queues at which a worker waits. Any items there are about to be taken. */
static const struct wh_instance *attended[MOST_WANTED];
static size_t attended_count;

static bool is_attended(const struct wh_instance *instance)
{
    for (size_t i = 0; i < attended_count; i++)
        if (attended[i] == instance)
            return true;
    return false;
}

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

static enum wh_op take_op(const struct wh_instance *instance)
{
    return instance->has_condition ? WH_OP_WAIT : WH_OP_GET;
}

/* What lies in a pool waits for nobody. */
static bool has_work(const struct wh_instance *instance)
{
    return (wh_instance_has(instance, WH_HAS_DEPTH) || instance->has_condition) &&
           !instance->resource->lends;
}

/* A consumer with nothing to get is idle, unless the items are lent out. */
static bool is_held_up(const struct wh_instance *instance, enum wh_op op)
{
    if (op == take_op(instance))
        return wh_may_lend(instance);
    return op <= WH_OP_PUT;
}

static void note_waiter(const struct wh_wait *live)
{
    struct wh_wait wait;
    struct wh_instance *instance = wh_copy_wait(live, &wait) ? wh_awaited_instance(&wait) : NULL;
    if (instance && wait.awaited.op == take_op(instance) && has_work(instance) &&
        wh_queue_depth(instance) && !is_attended(instance) && attended_count < MOST_WANTED)
        attended[attended_count++] = instance;
    if (!instance || !is_held_up(instance, wait.awaited.op))
        return;
    struct wanted *target = add_wanted(instance);
    if (target) {
        target->waiters[wait.awaited.op]++;
        target->longest_since_ns = wh_min(target->longest_since_ns, wait.start_ns);
    }
}

static void add_culprit(struct culprit culprit)
{
    if (culprit.wanted && culprit_count < MOST_CULPRITS) {
        culprits[culprit_count++] = culprit;
        ++*(culprit.is_loan ? &culprit.wanted->borrowers : &culprit.wanted->holders);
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
    uint32_t items = share && is_loan ? wh_share_depth(share) : 0;
    if (items && add_wanted(instance))
        find_wanted(instance)->waiters[WH_OP_START] = items;
}

static void note_items(struct wh_instance *instance)
{
    bool is_executor = wh_instance_has(instance, WH_HAS_WORKERS);
    uint64_t items = has_work(instance) ? wh_queue_depth(instance) : 0;
    if (items && (is_executor || !is_attended(instance)) && add_wanted(instance))
        find_wanted(instance)->waiters[is_executor ? WH_OP_PUT : WH_OP_START] = items;
}

/* `holder` has its actor, and its thread or task. */
static void note_hold(struct culprit holder, const struct wh_hold *live, bool is_loan)
{
    struct wh_hold hold;
    if (!wh_copy_hold(live, &hold) || (!is_loan && hold.released_ns))
        return;
    if (is_loan && hold.is_doubtful && !wh_may_lend(hold.instance))
        return;
    if (is_loan)
        note_items(hold.instance);
    note_sleepers(hold.instance, is_loan);
    const struct wh_live_keeper *keeper = wh_keeper_of(live);
    if (keeper)
        holder = (struct culprit){.actor = keeper->id, .task = keeper->actor};
    holder.wanted = find_wanted(hold.instance);
    holder.loan_stack = is_loan ? hold.stack : 0;
    holder.is_loan = is_loan;
    add_culprit(holder);
}

static void note_lost_loans(void)
{
    WH_EACH_LOST_LOAN(lost)
    {
        struct wh_hold loan;
        if (wh_copy_hold(&lost->loan, &loan) && wh_may_lend(loan.instance))
            add_culprit((struct culprit){NULL, find_wanted(loan.instance), lost->actor, loan.stack,
                                         .is_loan = true});
    }
}

static void note_holds_of(struct culprit holder, struct wh_live_actor *actor)
{
    holder.actor = actor->id;
    WH_EACH_HOLD (hold, actor)
        note_hold(holder, hold, false);
    WH_EACH_LOAN (loan, actor)
        note_hold(holder, loan, true);
}

static void note_holds(struct wh_live_thread *thread)
{
    note_hold((struct culprit){thread, .actor = thread->id}, &thread->gil.hold, false);
    note_holds_of((struct culprit){.thread = thread}, &thread->actor);
    for (size_t i = 0; some_lack_holds && i < wanted_count; i++) {
        const struct wh_instance *instance = wanted[i].instance;
        if ((instance->owner == thread->actor.id && !WH_LOAD(instance->hold)) ||
            wh_is_inside_file(thread, instance))
            add_culprit((struct culprit){thread, &wanted[i], .actor = thread->id});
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

struct wh_tally_key wh_sample_culprit(const struct wh_live_thread *thread,
                                      const struct wh_live_resource *resource, enum wh_cause cause,
                                      int *kernel_reads)
{
    struct wh_tally_key key = {
        .type = WH_EVENT_blame_sample,
        .resource = wh_resource_id(resource),
        .thread = thread->id,
        .stack = thread->seen.stack,
        .state = thread->seen.state,
        .cause = cause,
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

/* A task is where it is suspended, unless it runs. Then it does what its thread does. */
static void describe_task(struct wh_tally_key *key, const struct culprit *culprit, uint64_t now,
                          int *kernel_reads)
{
    const struct wh_live_task *task = WH_LOAD(culprit->task->task);
    const struct wh_live_thread *thread = task ? WH_LOAD(task->thread) : NULL;
    struct wh_wait wait;
    if (thread && WH_LOAD(task->is_running)) {
        *key = wh_sample_culprit(thread, culprit->wanted->instance->resource,
                                 cause_of(thread, culprit->wanted, now), kernel_reads);
        key->thread = culprit->actor;
    } else if (wh_copy_wait(&culprit->task->actor.wait, &wait)) {
        key->stack = wait.awaited.stack;
        key->state = wait.awaited.state;
        key->activity = WH_DOING_WAIT;
        key->other = wh_resource_id(wait.awaited.resource);
    } else if (task) {
        key->stack = task->suspension.stack;
        key->activity = task->suspension.activity;
    }
    /* One that only yields has no stack, and a sample with none is of a borrower that is gone. */
    key->stack = key->stack ?: culprit->loan_stack;
}

/* A Condition's lock has both a holder and borrowers, and each has its own waiters. */
static bool answers_for(const struct culprit *culprit, enum wh_op op)
{
    return !culprit->wanted->instance->has_condition || culprit->is_loan == (op != WH_OP_ACQUIRE);
}

void wh_sample_blame(uint64_t now, uint64_t interval_ns)
{
    wanted_count = culprit_count = attended_count = 0;
    some_lack_holds = false;
    WH_EACH_THREAD (thread) {
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE) {
            note_waiter(&thread->actor.wait);
            note_waiter(&thread->gil.wait);
        }
    }
    WH_EACH_TASK_ACTOR (each)
        if (WH_LOAD(each->task))
            note_waiter(&each->actor.wait);
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE)
            note_holds(thread);
    WH_EACH_TASK_ACTOR (each)
        if (WH_LOAD(each->task))
            note_holds_of((struct culprit){.task = each}, &each->actor);

    if (wanted_count)
        note_lost_loans();

    int kernel_reads = 0;
    for (const struct culprit *culprit = culprits; culprit < culprits + culprit_count; culprit++) {
        const struct wanted *target = culprit->wanted;
        struct wh_tally_key key = {.type = WH_EVENT_blame_sample,
                                   .resource = wh_resource_id(target->instance->resource),
                                   .thread = culprit->actor,
                                   .state = WH_BLOCKED};
        if (culprit->thread)
            key = wh_sample_culprit(culprit->thread, target->instance->resource,
                                    cause_of(culprit->thread, target, now), &kernel_reads);
        else if (culprit->task)
            describe_task(&key, culprit, now, &kernel_reads);
        key.other_stack = culprit->loan_stack;
        uint32_t among = culprit->is_loan ? target->borrowers : target->holders;
        for (key.op = 0; key.op < WH_LENGTH(target->waiters); key.op++)
            if (target->waiters[key.op] && answers_for(culprit, key.op))
                wh_tally(&key, 1, target->waiters[key.op] * interval_ns / among);
    }
}

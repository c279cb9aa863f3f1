/* Follows holds from look to look, and charges them with the waits that they cause. */
#include "cli/sampling/sampled.h"
#include "probes/thresholds.h"

bool wh_is_loan(const struct wh_sampled_hold *hold)
{
    unsigned traits = wh_kind_row(hold->instance->kind).traits;
    return traits & (WH_MAY_LEND | WH_HAS_WORKERS);
}

static enum wh_op op_of(const struct wh_sampled_hold *hold)
{
    return hold->instance->kind == WH_KIND_PROCESS_QUEUE ? WH_OP_ACQUIRE
                                                         : wh_kind_row(hold->instance->kind).take;
}

/* The work that a future or a join waits for is no use of anything. */
static bool is_use(const struct wh_sampled_hold *hold)
{
    return !wh_kind_has(hold->instance->kind, WH_AWAITS_WORK);
}

static void end_hold(struct wh_sampled *sampled, struct wh_sampled_hold *hold)
{
    struct wh_sampled_instance *instance = hold->instance;
    uint64_t duration_ns = hold->seen_ns - hold->start_ns;
    if (wh_is_loan(hold) && !wh_kind_has(instance->kind, WH_HAS_WORKERS))
        wh_usage_of(hold->holder, instance, op_of(hold))->returns++;
    else if (!wh_is_loan(hold) && is_use(hold) && (hold->caused_ns || instance->shared.inode))
        wh_add_example(sampled,
                       WH_EVENT_OF(hold, hold->holder->id, wh_resource_id(instance), instance->id,
                                   hold->cause, hold->start_ns, duration_ns, hold->caused_ns,
                                   wh_stack_id(sampled, hold->stack),
                                   wh_stack_id(sampled, hold->running.stack)),
                       duration_ns);
    hold->holder->is_stirred = true;
    g_ptr_array_remove(instance->holds, hold);
}

static struct wh_sampled_hold *find_hold(const struct wh_sampled_hold *like)
{
    WH_EACH (struct wh_sampled_hold, hold, like->instance->holds)
        if (hold->holder == like->holder && hold->stack == like->stack)
            return hold;
    return NULL;
}

static void prolong(struct wh_sampled *sampled, struct wh_sampled_hold *hold)
{
    if (is_use(hold) && hold->instance->kind != WH_KIND_GIL)
        wh_usage_of(hold->holder, hold->instance, op_of(hold))->held_ns +=
            sampled->now_ns - hold->seen_ns;
    hold->seen_ns = sampled->now_ns;
    hold->holder->is_stirred = true;
    wh_vote(&hold->running, hold->holder->stack);
}

static void see_hold(struct wh_sampled *sampled, struct wh_sampled_hold seen, bool is_new)
{
    struct wh_sampled_hold *hold = is_new ? NULL : find_hold(&seen);
    if (!hold) {
        seen.seen_ns =
            seen.holder->role ? sampled->thorough_ns ?: sampled->now_ns : sampled->before_ns;
        seen.start_ns = wh_start_after(sampled, seen.seen_ns);
        hold = g_memdup2(&seen, sizeof seen);
        g_ptr_array_add(sampled->holds, hold);
        g_ptr_array_add(hold->instance->holds, hold);
        if (is_use(hold))
            wh_usage_of(hold->holder, hold->instance, op_of(hold))->acquisitions++;
    }
    prolong(sampled, hold);
}

/* A quick look sees no tasks, and only the holds of what is waited for. */
static bool must_go_on(const struct wh_sampled *sampled, const struct wh_sampled_hold *hold)
{
    const struct wh_sampled_actor *holder = hold->holder;
    if (holder->role)
        return !holder->thread->totals.ended;
    return !holder->has_run && !holder->totals.ended && hold->instance->kind != WH_KIND_GIL &&
           hold->instance->seen_ns < sampled->now_ns;
}

void wh_follow_holds(struct wh_sampled *sampled, const struct wh_look *look,
                     enum wh_thoroughness thoroughness)
{
    WH_EACH_IN (const struct wh_seen_hold, seen, look->holds) {
        struct wh_sampled_actor *holder = wh_actor_of(sampled, seen->holder);
        if (holder && seen->instance->kind != WH_KIND_GIL)
            see_hold(sampled,
                     (struct wh_sampled_hold){
                         wh_instance_of(sampled, seen->instance, seen->stack ?: holder->stack),
                         holder, seen->stack, .inferred = seen->evidence == WH_OWNER_INFERRED,
                         seen->in_with},
                     false);
    }
    struct wh_sampled_actor *gil_holder = wh_actor_of(sampled, look->gil_holder);
    if (gil_holder)
        see_hold(sampled, (struct wh_sampled_hold){wh_gil_of(sampled), .holder = gil_holder},
                 sampled->gil_has_switched);

    for (guint i = sampled->holds->len; i-- > 0;) {
        struct wh_sampled_hold *hold = sampled->holds->pdata[i];
        if (hold->seen_ns == sampled->now_ns)
            continue;
        if (thoroughness == WH_QUICK_LOOK && must_go_on(sampled, hold)) {
            prolong(sampled, hold);
        } else {
            end_hold(sampled, hold);
            g_ptr_array_remove_index_fast(sampled->holds, i);
        }
    }
}

struct wh_sampled_hold *wh_hold_in_way(const struct wh_sampled_wait *wait)
{
    const GPtrArray *holds = wait->instance->holds;
    struct wh_sampled_hold *hold = holds->len == 1 ? holds->pdata[0] : NULL;
    /* A Condition's wait is on its lock, whose holder need not be the one to notify. */
    bool is_for_it = wait->op == WH_OP_ACQUIRE ||
                     wh_kind_row(wait->instance->kind).traits & (WH_AWAITS_WORK | WH_IS_COMPOUND);
    return hold && is_for_it && !wh_is_loan(hold) ? hold : NULL;
}

static enum wh_cause cause_of(const struct wh_sampled *sampled, const struct wh_sampled_hold *hold,
                              const struct wh_sampled_wait *wait)
{
    uint64_t stall_ns = wh_shortest_stall_ns(sampled->process.switch_interval_ns);
    /* Both began at some time after their `start_ns`, and before the look that followed it. */
    uint64_t sure_ns = wh_minus(sampled->before_ns, MAX(hold->start_ns, wait->start_ns));
    return hold->instance->kind == WH_KIND_GIL && sure_ns >= stall_ns ? WH_CAUSE_STALL
                                                                      : WH_CAUSE_HOLD;
}

/* A task in a step does what its thread does. */
static void sample_holder(struct wh_sampled *sampled, const struct wh_sampled_hold *hold,
                          enum wh_op op, enum wh_cause cause, uint64_t time_ns)
{
    const struct wh_sampled_actor *doer = hold->holder;
    if (doer->role && doer->activity == WH_DOING_COMPUTE)
        doer = doer->thread;
    WH_TALLY(sampled, blame_sample, 1, time_ns, wh_resource_id(hold->instance), op,
             hold->holder->id, wh_stack_id(sampled, doer->stack ?: hold->stack), cause, doer->state,
             doer->activity, wh_resource_id(doer->wait.instance),
             .loan_stack = wh_is_loan(hold) ? wh_stack_id(sampled, hold->stack) : 0);
}

static void charge(struct wh_sampled *sampled, const struct wh_sampled_actor *waiter,
                   struct wh_sampled_hold *hold, uint64_t time_ns)
{
    const struct wh_sampled_wait *wait = &waiter->wait;
    if (wh_is_loan(hold)) {
        if (wait->op == WH_OP_PUT || (wait->op == op_of(hold) && wait->op != WH_OP_GET))
            sample_holder(sampled, hold, wait->op, WH_CAUSE_HOLD, time_ns);
        return;
    }
    if (wait->op != WH_OP_ACQUIRE)
        return;
    enum wh_cause cause = cause_of(sampled, hold, wait);
    hold->cause = MAX(hold->cause, cause);
    hold->caused_ns += time_ns;
    const struct wh_seen_stack *stack = cause == WH_CAUSE_STALL ? hold->holder->stack : hold->stack;
    WH_TALLY(sampled, blame, wait->holder != hold->holder->id, time_ns,
             wh_resource_id(hold->instance), hold->holder->id, waiter->id,
             wh_stack_id(sampled, stack), .cause = cause);
    sample_holder(sampled, hold, wait->op, cause, time_ns);
}

/* An actor that ran while it was read may seem to hold what it waits for. */
static bool is_torn(const struct wh_sampled_actor *waiter, const struct wh_sampled_hold *hold)
{
    return hold->holder == waiter && (!waiter->is_steady || hold->instance->kind == WH_KIND_GIL);
}

static void note_holder(struct wh_sampled_actor *waiter)
{
    struct wh_sampled_wait *wait = &waiter->wait;
    const struct wh_sampled_hold *hold = wh_hold_in_way(wait);
    waiter->is_stirred |= hold || wait->holder || wait->instance->holder_has_ended;
    if (!hold || is_torn(waiter, hold)) {
        wait->holder_is_sure = false;
        return;
    }
    /* A thread's wait is broken off as soon as it runs, but nothing tells that of a task's. */
    wait->holder_is_sure = !waiter->role || (waiter->is_steady && hold->holder->is_steady) ||
                           (wait->holder_is_sure && wait->holder == hold->holder->id);
    wait->holder = hold->holder->id;
}

void wh_charge_holders(struct wh_sampled *sampled, uint64_t tasks_from_ns)
{
    WH_EACH (struct wh_sampled_actor, waiter, sampled->actors) {
        if (!waiter->wait.instance || waiter->seen_ns != sampled->now_ns)
            continue;
        const GPtrArray *holds = waiter->wait.instance->holds;
        uint64_t time_ns = sampled->now_ns - (waiter->role ? tasks_from_ns : sampled->before_ns);
        WH_EACH (struct wh_sampled_hold, hold, holds)
            if (time_ns && !sampled->stopped_since_ns && !is_torn(waiter, hold))
                charge(sampled, waiter, hold, time_ns / holds->len);
        note_holder(waiter);
    }
}

static void charge_workers_of(struct wh_sampled *sampled,
                              const struct wh_sampled_instance *executor)
{
    uint64_t time_ns = sampled->now_ns - sampled->before_ns;
    bool is_full = executor->holds->len >= executor->resource->event.capacity;
    struct wh_queue_tally_event *tally =
        &wh_tally(sampled, WH_EVENT_OF(queue_tally, .resource = wh_resource_id(executor)))
             ->queue_tally;
    tally->depth = executor->depth;
    tally->max_depth = MAX(tally->max_depth, executor->depth);
    tally->stay_ns += executor->depth * time_ns;
    tally->full_ns += is_full && executor->holds->len ? time_ns : 0;
    WH_EACH (const struct wh_sampled_hold, hold, executor->holds)
        if (executor->depth)
            sample_holder(sampled, hold, WH_OP_PUT, WH_CAUSE_HOLD,
                          executor->depth * time_ns / executor->holds->len);
}

void wh_charge_workers(struct wh_sampled *sampled)
{
    WH_EACH_VALUE (const struct wh_sampled_instance, instance, sampled->instances)
        if (wh_kind_has(instance->kind, WH_HAS_WORKERS) && instance->seen_ns == sampled->now_ns &&
            !sampled->stopped_since_ns)
            charge_workers_of(sampled, instance);
}

#include "tracer/recorder/sweep.h"

#include "tracer/base/clock.h"
#include "tracer/recorder/process.h"
#include "tracer/recorder/requests.h"
#include "tracer/state/file_locks.h"
#include "tracer/state/hold.h"
#include "tracer/state/initialising.h"
#include "tracer/state/instance.h"
#include "tracer/state/kin.h"
#include "tracer/state/loan.h"
#include "tracer/state/profile/calls.h"
#include "tracer/state/profile/timers.h"
#include "tracer/state/task.h"
#include "tracer/state/text.h"
#include "tracer/state/usage.h"

/* A map that is full of what is still in use is swept less and less often. */
static const uint64_t SHORTEST_REST_NS = 50 * WH_MILLISECOND;
static const uint64_t LONGEST_REST_NS = 3 * WH_SECOND;
/* Records are freed in the sweep after the one that last found them wanted. */
enum {
    SWEEPS_TO_FREE = 3
};

static uint64_t swept_ns;
static uint32_t sweeps_without_room;

static void keep_stack(uint32_t stack)
{
    wh_aged_keep(wh_frame(stack));
}

static void keep_awaited(const struct wh_awaited *awaited)
{
    wh_aged_keep(WH_LOAD(awaited->resource));
    keep_stack(awaited->stack);
}

static void keep_hold(const struct wh_hold *hold)
{
    const struct wh_live_usage *usage = WH_LOAD(hold->usage);
    if (usage)
        wh_aged_keep(usage->resource);
    keep_stack(hold->stack);
    keep_stack(hold->running_stack);
}

static void keep_calls(const struct wh_live_profile *profile)
{
    const struct wh_call_row *row;
    WH_EACH_CALL_ROW (row, profile)
        if (WH_LOAD(row->running))
            wh_aged_keep(wh_function(row->function));
}

static void keep_actor(struct wh_live_actor *actor)
{
    keep_awaited(&actor->wait.awaited);
    keep_stack(actor->wait.waker.stack);
    WH_EACH_HOLD (hold, actor)
        keep_hold(hold);
    WH_EACH_LOAN (loan, actor)
        if (WH_LOAD(loan->instance_id))
            keep_hold(loan);
}

static void keep_tasks(void)
{
    WH_EACH_TASK_ACTOR (each)
        if (WH_LOAD(each->task))
            keep_actor(&each->actor);
    WH_SLAB_EACH (struct wh_live_task, task, wh_tasks) {
        if (WH_LOAD(task->serial) % 2 == 0)
            continue;
        keep_stack(task->suspension.stack);
        keep_stack(task->waker.stack);
        keep_stack(task->python.prefix);
        for (size_t i = 0; i < WH_TASK_STRETCHES; i++) {
            keep_stack(task->stretches[i].stack);
            wh_aged_keep(wh_resource(task->stretches[i].resource));
        }
    }
}

static void keep_thread(struct wh_live_thread *thread)
{
    /* First, since what is in hand goes on to the other places. */
    for (size_t i = 0; i < WH_LENGTH(thread->in_hand.records); i++)
        wh_aged_keep(WH_LOAD(thread->in_hand.records[i]));
    wh_aged_keep(WH_LOAD(thread->python.unnamed_file_lock));
    keep_awaited(&thread->actor.intent.awaited);
    keep_actor(&thread->actor);
    keep_awaited(&thread->actor.retry.wait.awaited);
    keep_stack(thread->actor.retry.wait.waker.stack);
    keep_awaited(&thread->gil.wait.awaited);
    keep_hold(&thread->gil.hold);
    keep_stack(thread->python.parked_stack);
    keep_stack(thread->origin);
    keep_stack(thread->exception_stack);
    for (struct wh_live_usage *usage = WH_LOAD(thread->actor.usages); usage; usage = usage->next)
        keep_stack(WH_LOAD(usage->giving_stack));
    keep_stack(thread->collection.stack);
    keep_stack(thread->seen.stack);
    keep_stack(thread->seen.stretch_stack);
    keep_stack(thread->syscall.stack);
    WH_EACH_LOOP (loop, thread) {
        keep_stack(WH_LOAD(loop->home));
        keep_stack(loop->seen.callback.event.stack);
    }
    if (WH_LOAD(thread->profile))
        keep_calls(thread->profile);
}

static void keep_what_is_held(void)
{
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) != WH_PHASE_FREE)
            keep_thread(thread);
    keep_tasks();
    wh_requests_keep();
    WH_SLAB_EACH (struct wh_instance, instance, wh_instances.slab) {
        if (WH_LOAD(instance->address)) {
            wh_aged_keep(WH_LOAD(instance->resource));
            keep_stack(WH_LOAD(instance->owner) ? instance->owner_stack : 0);
        }
    }
    WH_EACH_LOST_LOAN(lost)
    if (wh_loan_is_open(&lost->loan))
        keep_stack(lost->loan.stack);
    WH_EACH_RESOURCE (resource)
        if (WH_LOAD(resource->suspended_calls))
            wh_aged_keep(resource);
    WH_SLAB_EACH (struct wh_live_timer, timer, wh_timers)
        wh_aged_keep(wh_function(WH_LOAD(timer->definition.function)));
    WH_EACH_FILE_LOCK (lock) {
        wh_aged_keep(WH_LOAD(lock->resource));
        keep_stack(lock->hold.stack);
        keep_stack(lock->hold.running_stack);
    }
    for (size_t i = 0; i < WH_LENGTH(wh_initialisings); i++)
        keep_stack(WH_LOAD(wh_initialisings[i].stack));
    keep_stack(wh_process.event.fork_stack);
    for (size_t i = 0; i < WH_LENGTH(wh_kin.calls); i++)
        keep_stack(wh_kin.calls[i].event.stack);
}

bool wh_sweep_is_due(void)
{
    enum wh_crowding crowding = wh_aging_crowding();
    if (crowding == WH_ROOMY)
        return false;
    if (sweeps_without_room < SWEEPS_TO_FREE && crowding == WH_FILLING)
        return true;
    uint64_t rest_ns = SHORTEST_REST_NS << wh_min(wh_since(SWEEPS_TO_FREE, sweeps_without_room), 8);
    return wh_coarse_now() >= swept_ns + wh_min(rest_ns, LONGEST_REST_NS);
}

void wh_sweep(void)
{
    if (!wh_sweep_is_due())
        return;
    if (sweeps_without_room >= SWEEPS_TO_FREE)
        wh_instances_forget_idle(WH_BY_WAIT);
    keep_what_is_held();
    /* Each of these keeps what its remaining records name in the maps after it. */
    uint32_t freed = wh_resources_sweep();
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) >= WH_PHASE_LIVE)
            wh_usages_sweep(&thread->actor);
    WH_EACH_TASK_ACTOR (each)
        if (WH_LOAD(each->role))
            wh_usages_sweep(&each->actor);
    freed += wh_stacks_sweep();
    freed += wh_texts_sweep();
    wh_era_end();
    /* Again, so that what is let go in the new era is sent before it is freed. */
    keep_what_is_held();
    wh_maps_maintain();

    swept_ns = wh_coarse_now();
    bool made_room = freed >= WH_MOST_RESOURCES / 8 || wh_aging_crowding() == WH_ROOMY;
    sweeps_without_room = made_room ? 0 : sweeps_without_room + 1;
}

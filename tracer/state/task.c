#include "tracer/state/task.h"

#include "tracer/state/batch.h"
#include "tracer/state/hold.h"
#include "tracer/state/keeper.h"
#include "tracer/state/loan.h"
#include "tracer/state/notice.h"
#include "tracer/state/requests/serving.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

#include <string.h>

enum {
    BUCKET_BITS = 16
};

/* A shorter stretch is not worth an event, nor a shorter step a stretch. */
static const uint64_t NOTABLE_NS = WH_MILLISECOND;

struct wh_slab wh_tasks = WH_SLAB(struct wh_live_task, WH_MOST_TASKS);

/* Not wh_map, whose removed records wait for the recorder: tasks come and go too fast for that. */
static struct {
    struct cds_hlist_head by_handle[1 << BUCKET_BITS], by_awaited[1 << BUCKET_BITS];
} * buckets;

static bool has_no_room;

/* At the first task, so that a program with none has none of this. */
WH_COLD static bool start(void)
{
    WH_KEEP_ERRNO;
    WH_GUARD(&wh_tasks);
    if (!buckets && !has_no_room) {
        if (wh_roles_start() && wh_slab_reserve(&wh_tasks))
            WH_STORE(buckets, wh_reserve(sizeof *buckets));
        has_no_room = !buckets;
    }
    return !has_no_room;
}

static struct cds_hlist_head *bucket_of(struct cds_hlist_head *heads, const void *key)
{
    return &heads[wh_slot_of(key, BUCKET_BITS)];
}

struct wh_live_task *wh_task_begin(struct wh_live_thread *self, const void *handle)
{
    struct wh_live_task *task = WH_LIKELY(WH_LOAD(buckets)) || (WH_LOAD(wh_tracing) && start())
                                    ? wh_slab_take(&wh_tasks)
                                    : NULL;
    if (!task)
        return NULL;
    *task = (struct wh_live_task){.handle = handle,
                                  .serial = task->serial + 1,
                                  .is_unnamed = true,
                                  .creator = wh_task_ref(self->tasks.running)};
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)))
        wh_requests_pass_to_task(self, task);
    struct cds_hlist_head *bucket = bucket_of(buckets->by_handle, handle);
    WH_GUARD(bucket);
    cds_hlist_add_head(&task->by_handle, bucket);
    return task;
}

struct wh_live_task *wh_task_find(const void *handle)
{
    if (!WH_LOAD(buckets))
        return NULL;
    struct cds_hlist_head *bucket = bucket_of(buckets->by_handle, handle);
    /* It is nearly always first, and a record never changes its type, so that needs no guard. */
    struct cds_hlist_node *first = WH_LOAD(bucket->next);
    struct wh_live_task *task =
        first ? cds_hlist_entry(first, struct wh_live_task, by_handle) : NULL;
    if (WH_LIKELY(!task || (task->handle == handle && WH_LOAD(task->serial) % 2)))
        return task;
    WH_GUARD(bucket);
    cds_hlist_for_each_entry_2 (task, bucket, by_handle)
        if (task->handle == handle)
            break;
    return task;
}

static void free_task(struct wh_live_task *task)
{
    {
        WH_GUARD(bucket_of(buckets->by_handle, task->handle));
        cds_hlist_del(&task->by_handle);
    }
    WH_STORE(task->serial, task->serial + 1);
    wh_slab_give(&wh_tasks, task);
}

struct wh_live_task *wh_task_awaiting(const void *awaited)
{
    struct cds_hlist_head *bucket =
        WH_LOAD(buckets) ? bucket_of(buckets->by_awaited, awaited) : NULL;
    if (!bucket || !WH_LOAD(bucket->next))
        return NULL;
    WH_GUARD(bucket);
    struct wh_live_task *task;
    cds_hlist_for_each_entry_2 (task, bucket, by_awaited) {
        if (task->suspension.awaited == awaited) {
            cds_hlist_del(&task->by_awaited);
            WH_STORE(task->suspension.awaited, NULL);
            break;
        }
    }
    return task;
}

static void stop_awaiting(struct wh_live_task *task)
{
    const void *awaited = WH_LOAD(task->suspension.awaited);
    if (!awaited)
        return;
    WH_GUARD(bucket_of(buckets->by_awaited, awaited));
    if (task->suspension.awaited)
        cds_hlist_del(&task->by_awaited);
    task->suspension.awaited = NULL;
}

/* Stretches */

/* Sends the part that is new. A wait has an example of its own. */
static void tell(struct wh_live_task *task, const struct wh_task_stretch *stretch)
{
    uint64_t start =
        wh_max(wh_max(stretch->start_ns, task->told_ns), WH_LOAD(wh_clock.recording_since_ns));
    if (stretch->resource || wh_since(start, stretch->end_ns) < NOTABLE_NS)
        return;
    wh_batch_add_example(&(struct wh_event){
        .type = WH_EVENT_stretch,
        .stretch = {.thread = task->actor->actor.id,
                    .state = stretch->activity == WH_DOING_COMPUTE ? WH_GIL_HELD : WH_BLOCKED,
                    .start_ns = start,
                    .duration_ns = stretch->end_ns - start,
                    .stack = stretch->stack,
                    .activity = stretch->activity},
    });
}

/* The one that is least of the time since it began. */
static unsigned least_telling(const struct wh_live_task *task, uint64_t now)
{
    unsigned least = 0;
    float least_share = 2;
    for (unsigned i = 0; i < WH_TASK_STRETCHES; i++) {
        const struct wh_task_stretch *stretch = &task->stretches[i];
        if (!stretch->end_ns)
            return i;
        float share = (float)(int64_t)(stretch->end_ns - stretch->start_ns) /
                      (float)(int64_t)(wh_since(stretch->start_ns, now) + 1);
        if (share < least_share) {
            least_share = share;
            least = i;
        }
    }
    return least;
}

static void note(struct wh_live_task *task, struct wh_task_stretch stretch)
{
    if (!wh_recording() || stretch.end_ns <= stretch.start_ns)
        return;
    if (task->actor && stretch.stack)
        WH_EACH_HOLD (hold, &task->actor->actor)
            if (stretch.end_ns - stretch.start_ns > wh_since(hold->start_ns, stretch.start_ns))
                hold->running_stack = stretch.stack;
    struct wh_task_stretch *latest = &task->stretches[task->latest];
    if (latest->stack == stretch.stack && latest->activity == stretch.activity &&
        latest->resource == stretch.resource && stretch.start_ns < latest->end_ns + NOTABLE_NS) {
        latest->end_ns = stretch.end_ns;
    } else {
        task->latest = (uint8_t)least_telling(task, stretch.end_ns);
        *(latest = &task->stretches[task->latest]) = stretch;
    }
    if (task->actor &&
        wh_since(wh_max(latest->start_ns, task->told_ns), latest->end_ns) >= NOTABLE_NS) {
        tell(task, latest);
        task->told_ns = latest->end_ns;
    }
}

/* Actors */

static void turn_away(struct wh_live_task *task)
{
    if (!task->was_turned_away)
        wh_notice(WH_LIMIT_TASKS);
    task->was_turned_away = true;
}

WH_OUT_OF_LINE static struct wh_live_actor *borrow_actor(struct wh_live_task *task)
{
    task->actor = task->role ? wh_role_lend(task->role, task->role_id, task, task->start_ns) : NULL;
    if (!task->actor) {
        turn_away(task);
        return NULL;
    }
    task->told_ns = wh_max(task->told_ns, task->actor->vacated_ns);
    for (size_t i = 0; i < WH_TASK_STRETCHES; i++)
        tell(task, &task->stretches[i]);
    task->told_ns = wh_max(task->told_ns, task->since_ns);
    return &task->actor->actor;
}

struct wh_live_actor *wh_task_actor(struct wh_live_task *task)
{
    return WH_LIKELY(task->actor) ? &task->actor->actor : borrow_actor(task);
}

static void return_actor(struct wh_live_task *task, uint64_t now)
{
    if (!task->actor)
        return;
    for (size_t slot = 0; task->thread && slot < WH_MOST_KEPT; slot++)
        WH_REPLACE(task->thread->tasks.keepers[slot].id, &(uint32_t){task->actor->actor.id}, 0);
    wh_role_take_back(task->role, task->actor, now);
    task->actor = NULL;
}

static bool is_engaged(struct wh_live_actor *actor)
{
    WH_EACH_LOAN (loan, actor)
        if (wh_loan_is_open(loan))
            return true;
    return actor->holding || actor->wait.start_ns;
}

void wh_task_name(struct wh_live_thread *self, struct wh_live_task *task, const char *name,
                  const char *fallback, uint64_t now)
{
    if (task->role && task->role->thread == self->id && strcmp(task->role->name, name) == 0)
        task->is_unnamed = false;
    if (task->role && (!task->is_unnamed || (task->actor && is_engaged(&task->actor->actor))))
        return;
    struct wh_live_role *role = wh_role_join(self->id, name, fallback, now);
    if (task->role) {
        return_actor(task, now);
        wh_role_leave(task->role, now);
    } else {
        task->since_ns = now;
    }
    task->start_ns = now;
    task->role = role;
    task->role_id = role ? role->id : 0;
    task->is_unnamed = false;
    if (!role)
        turn_away(task);
}

struct wh_waker wh_task_waker(struct wh_live_thread *self, struct wh_live_task *task,
                              uint32_t stack, uint64_t now)
{
    if (task->has_ended && task->waker.actor)
        return task->waker;
    const struct wh_live_actor *actor = wh_task_actor(task) ?: &self->actor;
    if (!task->has_ended)
        return (struct wh_waker){actor->id, stack, now};
    return_actor(task, task->since_ns);
    return task->waker = (struct wh_waker){actor->id, stack, task->since_ns};
}

/* Waits */

void wh_task_wait(struct wh_live_task *task, const struct wh_awaited *awaited)
{
    struct wh_live_actor *actor = wh_task_actor(task);
    if (!actor || actor->wait.start_ns)
        return;
    uint64_t start = wh_max(wh_max(task->since_ns, task->actor->vacated_ns),
                            WH_LOAD(wh_clock.recording_since_ns));
    if (awaited->instance && awaited->op == WH_OP_GET && !awaited->resource->lends)
        wh_loan_drop(actor, awaited->instance, start);
    wh_wait_begin(actor, &actor->wait, awaited, start);
}

void wh_task_stop_waiting(struct wh_live_task *task, enum wh_wait_ending ending, uint64_t now)
{
    struct wh_live_actor *actor = task->actor ? &task->actor->actor : NULL;
    if (!actor || !actor->wait.start_ns)
        return;
    struct wh_wait *wait = &actor->wait;
    /* What no actor ended was also a sleep or I/O, and is noted as that when the task resumes. */
    if (task->waker.actor || ending != WH_WAS_WOKEN || task->suspension.activity == WH_DOING_WAIT) {
        note(task, (struct wh_task_stretch){task->since_ns, now, wait->awaited.stack,
                                            wh_resource_id(wait->awaited.resource), WH_DOING_WAIT});
        task->since_ns = now;
    }
    wait->waker = task->waker;
    wait->usage->timeouts += ending == WH_TIMED_OUT && !wait->awaited.timed;
    wait->usage->cancellations += ending == WH_WAS_CANCELLED;
    wait->awaited.timed &= ending == WH_TIMED_OUT;
    wh_wait_end(actor, wait, now, ending != WH_WAS_WOKEN);
}

static void end_suspension(struct wh_live_task *task, enum wh_wait_ending ending, uint64_t now)
{
    stop_awaiting(task);
    wh_task_stop_waiting(task, ending, now);
    if (task->suspension.activity)
        note(task, (struct wh_task_stretch){task->since_ns, now, task->suspension.stack,
                                            .activity = task->suspension.activity});
    WH_STORE(task->suspension.activity, WH_DOING_UNKNOWN);
    task->waker = (struct wh_waker){0};
    task->joined = (struct wh_task_ref){0};
    task->token = 0;
}

/* Steps */

static void set_running(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now)
{
    self->tasks.running = task;
    WH_STORE(self->tasks.role, task ? task->role_id : 0);
    if (task)
        WH_STORE(task->since_ns, now);
}

static void count_step(struct wh_live_task *task, uint64_t now)
{
    uint64_t ran_ns = wh_since(task->since_ns, now);
    task->ran_ns += ran_ns;
    if (task->role)
        WH_STORE(task->role->running_ns, task->role->running_ns + ran_ns);
    if (WH_UNLIKELY(ran_ns >= NOTABLE_NS))
        note(task, (struct wh_task_stretch){task->since_ns, now, .activity = WH_DOING_COMPUTE});
    WH_STORE(task->since_ns, now);
}

/* What a thread held between steps is its own, unless a task keeps it already. */
WH_COLD static void drop_stale_keepers(struct wh_live_thread *self)
{
    for (unsigned slot = 0; slot < WH_MOST_KEPT; slot++)
        if (!wh_keeps(&self->tasks.keepers[slot], &self->actor.holds[slot]))
            WH_STORE(self->tasks.keepers[slot].id, 0);
}

WH_COLD static void keep_locks(struct wh_live_thread *self, struct wh_live_task *task)
{
    for (unsigned slot = 0; slot < WH_MOST_KEPT; slot++) {
        struct wh_hold *hold = &self->actor.holds[slot];
        struct wh_live_keeper *keeper = &self->tasks.keepers[slot];
        bool is_new = keeper->id ? !wh_keeps(keeper, hold) : !(task->held_before >> slot & 1);
        bool is_its = is_new || (task->actor && keeper->id == task->actor->actor.id);
        if (!(self->actor.holding >> slot & 1) || !is_its || !wh_task_actor(task))
            continue;
        WH_STORE(hold->running_stack, task->suspension.stack);
        WH_WITHDRAW(keeper->id);
        *keeper = (struct wh_live_keeper){0, hold->instance_id, hold->start_ns, task->actor};
        WH_STORE(keeper->id, task->actor->actor.id);
        WH_STORE(wh_has_keepers, true);
    }
}

void wh_task_resume(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now)
{
    if (task->is_running)
        return;
    end_suspension(task, WH_WAS_WOKEN, now);
    task->outer = self->tasks.running;
    if (WH_UNLIKELY(task->outer))
        count_step(task->outer, now);
    task->thread = self;
    task->held_before = (uint8_t)self->actor.holding;
    if (WH_UNLIKELY(task->held_before))
        drop_stale_keepers(self);
    WH_STORE(task->is_running, true);
    set_running(self, task, now);
}

static void end_step(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now)
{
    WH_STORE(task->is_running, false);
    if (WH_LIKELY(self->tasks.running == task)) {
        count_step(task, now);
        set_running(self, task->outer, now);
        return;
    }
    /* Tasks of two sorts can end their steps in any order. */
    WH_STORE(task->since_ns, now);
    for (struct wh_live_task *inner = self->tasks.running; inner; inner = inner->outer)
        if (inner->outer == task)
            inner->outer = task->outer;
}

void wh_task_suspend(struct wh_live_thread *self, struct wh_live_task *task,
                     struct wh_suspension suspension, uint64_t now)
{
    if (!task->is_running)
        return;
    end_step(self, task, now);
    task->suspension = suspension;
    if (WH_UNLIKELY(self->actor.holding))
        keep_locks(self, task);
    if (task->actor)
        WH_EACH_HOLD (hold, &task->actor->actor)
            hold->running_stack = hold->running_stack ?: suspension.stack;
    if (suspension.awaited) {
        struct cds_hlist_head *bucket = bucket_of(buckets->by_awaited, suspension.awaited);
        WH_GUARD(bucket);
        cds_hlist_add_head(&task->by_awaited, bucket);
    }
}

void wh_task_bequeath(struct wh_live_task *task, struct wh_live_task *heir, uint64_t now)
{
    struct wh_live_actor *from = task->actor ? &task->actor->actor : NULL;
    struct wh_live_actor *to = from && is_engaged(from) ? wh_task_actor(heir) : NULL;
    if (!to)
        return;
    WH_EACH_HOLD (hold, from) {
        struct wh_hold taken = *hold;
        if (taken.instance->hold != hold)
            continue;
        wh_hold_end(from, hold, 0);
        wh_hold_begin(to, taken.instance, wh_usage(to, taken.usage->resource, taken.usage->op),
                      (struct wh_acquisition){.stack = taken.stack}, now);
    }
    WH_EACH_LOAN (loan, from) {
        if (!wh_loan_is_open(loan))
            continue;
        wh_loan_take(to, loan->instance, wh_usage(to, loan->usage->resource, loan->usage->op),
                     loan->stack, loan->item, now);
        WH_WITHDRAW(loan->instance_id);
    }
}

static void abandon(struct wh_live_task *task, uint64_t now)
{
    struct wh_live_actor *actor = &task->actor->actor;
    WH_EACH_HOLD (hold, actor)
        if (!WH_LOAD(hold->released_ns))
            task->actor->abandoned = hold->instance;
    wh_holds_abandon(actor, now, false);
    wh_loans_abandon(actor, now);
    task->waker = (struct wh_waker){.actor = actor->id, .at_ns = now};
    return_actor(task, now);
}

void wh_task_end(struct wh_live_thread *self, struct wh_live_task *task, uint64_t now)
{
    if (task->has_ended)
        return;
    bool is_own = task->is_running && self;
    if (is_own)
        end_step(self, task, now);
    else
        end_suspension(task, WH_WAS_CANCELLED, now);
    if (WH_UNLIKELY(WH_LOAD(wh_has_requests)))
        wh_requests_leave_task(task, now);
    if (task->actor)
        abandon(task, now);
    if (task->role)
        wh_role_leave(task->role, now);
    WH_STORE(task->has_ended, true);
    if (is_own) {
        /* Whoever waited for it may hear of its end only from a callback. */
        struct wh_live_task **slot =
            &self->tasks.ended[self->tasks.ends++ % WH_LENGTH(self->tasks.ended)];
        struct wh_live_task *oldest = *slot;
        *slot = task;
        task = oldest;
    }
    if (task)
        free_task(task);
}

void wh_tasks_leave_thread(struct wh_live_thread *self)
{
    for (size_t i = 0; self->tasks.ends && i < WH_LENGTH(self->tasks.ended); i++)
        if (self->tasks.ended[i])
            free_task(self->tasks.ended[i]);
    self->tasks = (struct wh_thread_tasks){0};
}

void wh_tasks_forget(struct wh_live_thread *survivor)
{
    if (!buckets)
        return;
    for (struct wh_live_task *task = survivor->tasks.running; task; task = task->outer)
        task->is_running = false, task->has_ended = true;
    survivor->tasks = (struct wh_thread_tasks){0};
    wh_roles_forget();
    wh_tasks = (struct wh_slab)WH_SLAB(struct wh_live_task, WH_MOST_TASKS);
    buckets = NULL;
}

/* Follows threads and tasks from look to look: their states, waits and system calls. */
#include "cli/sampling/sampled.h"

#include <string.h>

static struct wh_sampled_actor *add_actor(struct wh_sampled *sampled)
{
    struct wh_sampled_actor *actor = g_new0(struct wh_sampled_actor, 1);
    actor->id = ++sampled->last_id;
    actor->usages = WH_ARRAY_OF(struct wh_sampled_usage);
    g_ptr_array_add(sampled->actors, actor);
    return actor;
}

static void free_role(void *role)
{
    g_ptr_array_unref(((struct wh_sampled_role *)role)->spare);
    g_free(role);
}

void wh_actor_free(void *pointer)
{
    struct wh_sampled_actor *actor = pointer;
    g_array_unref(actor->usages);
    g_clear_pointer(&actor->roles, g_ptr_array_unref);
    g_free(actor);
}

struct wh_sampled_actor *wh_actor_of(const struct wh_sampled *sampled,
                                     const struct wh_seen_actor *seen)
{
    return !seen        ? NULL
           : seen->task ? g_hash_table_lookup(sampled->tasks, GSIZE_TO_POINTER(seen->task))
                        : g_hash_table_lookup(sampled->threads, GINT_TO_POINTER(seen->tid));
}

/* Waits */

/* It ends with the last look that saw it. Whoever had the lock then is taken to have ended it. */
static void end_wait(struct wh_sampled *sampled, struct wh_sampled_actor *actor)
{
    const struct wh_sampled_wait *wait = &actor->wait;
    if (!wait->instance)
        return;
    uint32_t resource = wh_resource_id(wait->instance), stack = wh_stack_id(sampled, wait->stack);
    uint32_t waker = wait->timed && wait->state != WH_GIL_WAIT ? 0 : wait->holder;
    uint64_t duration_ns = actor->seen_ns - wait->start_ns;
    if (!wait->timed && (wait->op == WH_OP_GET || wait->op == WH_OP_PUT))
        wh_usage_of(actor, wait->instance, wait->op)->acquisitions++;
    WH_TALLY(sampled, wait_tally, 1, wait->time_ns, actor->id, resource, wait->op, stack,
             .waker = waker);
    wh_add_example(sampled,
                   WH_EVENT_OF(wait, actor->id, resource, wait->instance->id, wait->op, wait->state,
                               wait->start_ns, duration_ns, stack, .waker = waker,
                               .woken_ns = waker ? actor->seen_ns : 0),
                   duration_ns);
    enum wh_measure measure;
    if (wh_measure_of(wait->instance->kind, wait->op, &measure)) {
        uint64_t *longest_ns =
            &wh_tally(sampled, WH_EVENT_OF(histogram, resource, .measure = measure))
                 ->histogram.longest_ns;
        *longest_ns = MAX(*longest_ns, duration_ns);
    }
    actor->wait = (struct wh_sampled_wait){0};
}

static struct wh_sampled_wait wait_of(struct wh_sampled *sampled, const struct wh_seen_actor *seen)
{
    const struct wh_seen_wait *wait = &seen->wait;
    if (!seen->task && seen->state == WH_GIL_WAIT)
        return (struct wh_sampled_wait){wh_gil_of(sampled), .op = WH_OP_ACQUIRE, WH_GIL_WAIT,
                                        .stack = seen->stack};
    if (!wait->instance)
        return (struct wh_sampled_wait){0};
    return (struct wh_sampled_wait){
        wh_instance_of(sampled, wait->instance, seen->stack),
        wait->executor ? wh_instance_of(sampled, wait->executor, seen->stack) : NULL,
        wait->op,
        wait->state,
        wait->timed,
        .stack = seen->stack};
}

/* A thread that waits for the GIL runs every few milliseconds, to ask for it. */
static bool goes_on(const struct wh_sampled *sampled, const struct wh_sampled_actor *actor,
                    const struct wh_sampled_wait *now)
{
    const struct wh_sampled_wait *before = &actor->wait;
    if (before->instance != now->instance || before->op != now->op || before->stack != now->stack)
        return false;
    return now->instance->kind == WH_KIND_GIL ? !sampled->gil_has_switched : !actor->has_run;
}

/* This look stands for the time from `from_ns`. */
static void follow_wait(struct wh_sampled *sampled, struct wh_sampled_actor *actor,
                        const struct wh_seen_actor *seen, uint64_t from_ns)
{
    struct wh_sampled_wait wait = wait_of(sampled, seen);
    if (!wait.instance || !goes_on(sampled, actor, &wait)) {
        actor->is_stirred |= wait.instance || actor->wait.instance;
        end_wait(sampled, actor);
        if (!wait.instance)
            return;
        wait.start_ns = wh_start_after(sampled, from_ns);
        actor->wait = wait;
        wh_usage_of(actor, wait.instance, wait.op)->contentions++;
        /* Whoever awaits a result is taken to have asked for it. */
        if (wait.executor)
            wh_usage_of(actor, wait.executor, WH_OP_PUT)->acquisitions++;
    }
    actor->wait.executor = wait.executor;
    actor->wait.timed |= wait.timed;
    actor->wait.time_ns += sampled->now_ns - from_ns;
    wh_usage_of(actor, wait.instance, wait.op)->wait_ns += sampled->now_ns - from_ns;
}

/* System calls */

struct wh_event wh_syscall_event_of(struct wh_sampled *sampled,
                                    const struct wh_sampled_actor *thread, uint32_t index,
                                    uint64_t end_ns)
{
    const struct wh_live_syscall *call = &thread->syscall;
    const struct wh_live_subject *subject = &call->subjects[index];
    return *WH_EVENT_OF(syscall, thread->id, wh_stack_id(sampled, thread->syscall_stack),
                        call->start_ns, end_ns - call->start_ns, .activity = call->activity,
                        call->untimed, call->subject_count, index, subject->action,
                        subject->subject, subject->number, subject->peer, subject->asked,
                        g_string_chunk_insert_const(sampled->texts, subject->address));
}

static void end_syscall(struct wh_sampled *sampled, struct wh_sampled_actor *thread)
{
    if (thread->syscall.start_ns && thread->seen_ns > thread->syscall.start_ns) {
        struct wh_event event = wh_syscall_event_of(sampled, thread, 0, thread->seen_ns);
        g_array_append_val(sampled->examples, event);
    }
    thread->syscall.start_ns = 0;
}

/* A quick look tells less of the same socket or poll than a thorough one did. */
static bool tells_less(const struct wh_live_syscall *seen, const struct wh_live_syscall *known)
{
    return known->is_known && seen->activity == known->activity &&
           (!seen->subject_count ? seen->activity == WH_DOING_IO
                                 : seen->subjects[0].subject == WH_ON_SOCKET &&
                                       seen->subjects[0].number == known->subjects[0].number);
}

static void follow_syscall(struct wh_sampled *sampled, struct wh_sampled_actor *thread,
                           const struct wh_seen_actor *seen, enum wh_thoroughness thoroughness)
{
    const struct wh_live_syscall *call = &seen->syscall;
    bool is_in_one = call->is_known && !thread->wait.instance;
    if (thread->has_run || !is_in_one || seen->stack != thread->syscall_stack)
        end_syscall(sampled, thread);
    if (!is_in_one)
        return;
    uint64_t start_ns = thread->syscall.start_ns;
    bool is_known = thoroughness == WH_QUICK_LOOK && seen->stack == thread->syscall_stack &&
                    (start_ns || tells_less(call, &thread->syscall));
    if (!is_known) {
        thread->is_stirred |= thread->syscall.subject_count != call->subject_count ||
                              thread->syscall.subjects[0].subject != call->subjects[0].subject;
        thread->syscall = *call;
    }
    thread->is_stirred |= !start_ns;
    thread->syscall.untimed = call->untimed;
    thread->syscall.start_ns = start_ns ?: wh_start_after(sampled, sampled->before_ns);
    thread->syscall_stack = seen->stack;
}

/* Threads */

static uint64_t *time_in(struct wh_thread_totals_event *totals, enum wh_state state)
{
    uint64_t *const times[] = {&totals->gil_held_ns,   &totals->gil_wait_ns,  &totals->lock_wait_ns,
                               &totals->queue_wait_ns, &totals->sync_wait_ns, &totals->nogil_cpu_ns,
                               &totals->blocked_ns};
    return times[state];
}

static void add_sample(struct wh_sampled *sampled, struct wh_sampled_actor *thread)
{
    uint32_t stack = wh_stack_id(sampled, thread->stack);
    struct wh_sample_event *run =
        thread->sample
            ? &g_array_index(sampled->tallies, struct wh_event, thread->sample - 1).sample
            : NULL;
    if (!run || run->stack != stack || run->state != thread->state ||
        run->role != thread->running_role) {
        g_array_append_vals(sampled->tallies,
                            WH_EVENT_OF(sample, thread->id, stack, thread->state,
                                        .start_ns = sampled->before_ns, thread->running_role),
                            1);
        thread->sample = sampled->tallies->len;
        run = &g_array_index(sampled->tallies, struct wh_event, thread->sample - 1).sample;
    }
    run->count++;
    run->time_ns += sampled->now_ns - sampled->before_ns;
}

static struct wh_sampled_actor *add_thread(struct wh_sampled *sampled,
                                           const struct wh_seen_actor *seen)
{
    struct wh_sampled_actor *thread = add_actor(sampled);
    thread->roles = g_ptr_array_new_with_free_func(free_role);
    thread->totals = (struct wh_thread_totals_event){
        thread->id, sampled->before_ns, sampled->before_ns, .lock_held_estimated = true};
    g_hash_table_insert(sampled->threads, GINT_TO_POINTER(seen->tid), thread);
    return thread;
}

/* A thread that is starting or ending has only the kernel's name. */
static void name_thread(struct wh_sampled_actor *thread, const struct wh_seen_actor *seen)
{
    struct wh_thread_event *known = &thread->definition;
    if (known->thread && ((seen->is_native && !known->native) || !seen->name ||
                          (seen->name == known->name && seen->is_native == known->native)))
        return;
    *known = (struct wh_thread_event){thread->id, (uint32_t)seen->tid, seen->name, seen->is_native,
                                      .daemon = seen->is_daemon};
    thread->is_defined = false;
}

static void follow_thread(struct wh_sampled *sampled, const struct wh_seen_actor *seen,
                          enum wh_thoroughness thoroughness)
{
    struct wh_sampled_actor *thread = wh_actor_of(sampled, seen) ?: add_thread(sampled, seen);
    struct wh_thread_totals_event *totals = &thread->totals;
    name_thread(thread, seen);
    sampled->process.name = seen->process_name ?: sampled->process.name;
    thread->has_run = !seen->is_steady || seen->cpu_ns != totals->cpu_ns;
    uint64_t time_ns = sampled->now_ns - sampled->before_ns;
    /* As in the tracer, one that is ready to run but has had little of a core is blocked. */
    bool lacks_core =
        seen->state == WH_NOGIL_CPU && 2 * wh_minus(seen->cpu_ns, totals->cpu_ns) < time_ns;
    enum wh_state state = lacks_core ? WH_BLOCKED : seen->state;
    thread->is_stirred |= thread->has_run || state != thread->state;
    if (thread->has_run)
        thread->running_role = 0;
    follow_wait(sampled, thread, seen, sampled->before_ns);
    follow_syscall(sampled, thread, seen, thoroughness);
    thread->stack = seen->stack;
    thread->state = state;
    thread->activity = thread->wait.instance ? WH_DOING_WAIT : seen->syscall.activity;
    thread->is_steady = seen->is_steady;
    thread->seen_ns = totals->end_ns = sampled->now_ns;
    *time_in(totals, state) += time_ns;
    thread->lacked_core_ns = wh_minus(seen->core_wait_ns, totals->core_wait_ns);
    totals->cpu_ns = MAX(totals->cpu_ns, seen->cpu_ns);
    totals->core_wait_ns += thread->lacked_core_ns;
}

/* Tasks */

static struct wh_sampled_role *role_for(struct wh_sampled *sampled, struct wh_sampled_actor *thread,
                                        const char *name)
{
    WH_EACH (struct wh_sampled_role, role, thread->roles)
        if (role->event.name == name)
            return role;
    uint32_t id = ++sampled->last_id;
    struct wh_sampled_role role = {
        {id, thread->id, name}, {.role = id}, .spare = g_ptr_array_new()};
    g_ptr_array_add(thread->roles, g_memdup2(&role, sizeof role));
    return thread->roles->pdata[thread->roles->len - 1];
}

/* An actor serves one task of its role after another. */
static struct wh_sampled_actor *add_task(struct wh_sampled *sampled,
                                         struct wh_sampled_actor *thread,
                                         const struct wh_seen_actor *seen, uint64_t from_ns)
{
    struct wh_sampled_role *role = role_for(sampled, thread, seen->name);
    struct wh_sampled_actor *task = role->spare->len
                                        ? g_ptr_array_steal_index(role->spare, role->spare->len - 1)
                                        : add_actor(sampled);
    task->role = role;
    task->thread = thread;
    task->task = (struct wh_task_event){task->id, role->event.role,
                                        .start_ns = task->task.start_ns ?: from_ns};
    task->is_defined = false;
    role->tally.started++;
    role->tally.alive++;
    g_hash_table_insert(sampled->tasks, GSIZE_TO_POINTER(seen->task), task);
    return task;
}

static void end_suspension(struct wh_sampled *sampled, struct wh_sampled_actor *task)
{
    uint64_t since_ns = task->task.since_ns, duration_ns = task->seen_ns - since_ns;
    if (!since_ns)
        return;
    enum wh_activity activity = task->task.activity ?: WH_DOING_WAIT;
    wh_add_example(sampled,
                   WH_EVENT_OF(stretch, task->id, task->state, since_ns, duration_ns,
                               wh_stack_id(sampled, task->stack), activity),
                   duration_ns);
    task->task.since_ns = 0;
    task->is_defined = false;
}

static void end_task(struct wh_sampled *sampled, struct wh_sampled_actor *task)
{
    end_wait(sampled, task);
    end_suspension(sampled, task);
    task->task.end_ns = task->seen_ns;
    task->is_defined = false;
    task->role->tally.alive--;
    g_ptr_array_add(task->role->spare, task);
}

static void follow_task(struct wh_sampled *sampled, const struct wh_seen_actor *seen,
                        uint64_t from_ns)
{
    struct wh_sampled_actor *thread = wh_actor_of(sampled, seen->thread);
    struct wh_sampled_actor *task = wh_actor_of(sampled, seen);
    if (!thread)
        return;
    if (task && (task->thread != thread || task->role->event.name != seen->name))
        end_task(sampled, g_steal_pointer(&task));
    task = task ?: add_task(sampled, thread, seen, from_ns);

    task->has_run = seen->future != task->future;
    task->future = seen->future;
    follow_wait(sampled, task, seen, from_ns);
    bool runs = seen->task_activity == WH_DOING_COMPUTE;
    if (task->wait.instance || task->has_run || seen->stack != task->stack ||
        seen->task_activity != task->activity)
        end_suspension(sampled, task);
    if (!task->wait.instance && !task->task.since_ns) {
        task->task.since_ns = from_ns;
        task->task.activity = seen->task_activity;
        task->is_defined = false;
    }
    task->stack = seen->stack;
    task->state = task->wait.instance ? task->wait.state : runs ? WH_GIL_HELD : WH_BLOCKED;
    task->activity = task->wait.instance ? WH_DOING_WAIT : seen->task_activity;
    task->is_steady = seen->is_steady;
    task->seen_ns = sampled->now_ns;
    struct wh_role_tally_event *tally = &task->role->tally;
    tally->life_ns += sampled->now_ns - from_ns;
    tally->running_ns += runs ? sampled->now_ns - from_ns : 0;
    if (runs)
        thread->running_role = tally->role;
}

/* The analysis takes the first role for the program's main task. Else it is one with no tasks. */
static void reserve_first_role(struct wh_sampled *sampled, const struct wh_look *look)
{
    if (sampled->has_roles || !look->tasks->len || !look->threads->len)
        return;
    sampled->has_roles = true;
    const struct wh_seen_actor *first = NULL;
    WH_EACH (const struct wh_seen_actor, task, look->tasks)
        first = task->is_main && task->thread ? task : first;
    role_for(sampled, wh_actor_of(sampled, first ? first->thread : look->threads->pdata[0]),
             first ? first->name : NULL);
}

static gboolean end_if_gone(G_GNUC_UNUSED void *key, void *value, void *context)
{
    struct wh_sampled *sampled = context;
    struct wh_sampled_actor *actor = value;
    uint64_t due_ns = actor->role ? sampled->thorough_ns : sampled->now_ns;
    if (actor->seen_ns >= due_ns && !(actor->role && actor->thread->totals.ended))
        return false;
    if (actor->role) {
        end_task(sampled, actor);
        return true;
    }
    end_wait(sampled, actor);
    end_syscall(sampled, actor);
    actor->totals.ended = actor->is_stirred = true;
    return true;
}

static void follow_stop(struct wh_sampled *sampled, bool is_stopped)
{
    if (is_stopped && !sampled->stopped_since_ns)
        sampled->stopped_since_ns = sampled->before_ns;
    if (is_stopped || !sampled->stopped_since_ns)
        return;
    g_array_append_vals(sampled->tallies,
                        WH_EVENT_OF(stop, sampled->stopped_since_ns,
                                    sampled->before_ns - sampled->stopped_since_ns),
                        1);
    sampled->stopped_since_ns = 0;
}

void wh_sampled_take(struct wh_sampled *sampled, const struct wh_look *look,
                     enum wh_thoroughness thoroughness)
{
    sampled->before_ns = sampled->now_ns ?: look->time_ns;
    sampled->now_ns = MAX(look->time_ns, sampled->before_ns + !!sampled->looks);
    sampled->first_ns = sampled->first_ns ?: sampled->now_ns;
    sampled->looks++;
    /* A list that changes as it is read can seem endless, but not time after time. */
    if (thoroughness == WH_THOROUGH_LOOK)
        sampled->cuts = look->is_cut ? sampled->cuts + 1 : 0;
    sampled->was_cut |= sampled->cuts > 1;
    sampled->has_gil = look->has_gil;
    sampled->gil_has_switched = look->gil_switches != sampled->gil_switches;
    sampled->gil_switches = look->gil_switches;
    sampled->process.switch_interval_ns = look->switch_interval_ns;
    follow_stop(sampled, look->is_stopped);

    WH_EACH (const struct wh_seen_actor, thread, look->threads)
        follow_thread(sampled, thread, thoroughness);
    g_hash_table_foreach_remove(sampled->threads, end_if_gone, sampled);
    /* Only a thorough look sees tasks, so for them it stands for a longer time. */
    uint64_t tasks_from_ns = sampled->thorough_ns ?: sampled->now_ns;
    if (thoroughness == WH_THOROUGH_LOOK) {
        reserve_first_role(sampled, look);
        WH_EACH (const struct wh_seen_actor, task, look->tasks)
            follow_task(sampled, task, tasks_from_ns);
    }
    wh_follow_holds(sampled, look, thoroughness);
    if (thoroughness == WH_THOROUGH_LOOK)
        sampled->thorough_ns = sampled->now_ns;
    g_hash_table_foreach_remove(sampled->tasks, end_if_gone, sampled);
    wh_charge_holders(sampled, tasks_from_ns);
    wh_charge_workers(sampled);

    WH_EACH (const struct wh_seen_actor, seen, look->threads) {
        struct wh_sampled_actor *thread = wh_actor_of(sampled, seen);
        if (sampled->now_ns > sampled->before_ns)
            add_sample(sampled, thread);
        wh_follow_loop(sampled, thread, seen);
    }
}

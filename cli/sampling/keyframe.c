/* Tells what the looks have shown as one keyframe. docs/contributing/events.md has the rules. */
#include "cli/process/proc.h"
#include "cli/sampling/watch.h"

static const uint64_t FULL_EVERY_NS = 1000 * WH_MILLISECOND_NS;

#define ADD(events, name, ...) g_array_append_vals(events, WH_EVENT_OF(name, __VA_ARGS__), 1)
#define ADD_WHOLE(events, name, fields) \
    g_array_append_vals(events, &(struct wh_event){WH_EVENT_##name, .name = (fields)}, 1)

/* Definitions */

static void define_stack(struct wh_watch *watch, GArray *events, const struct wh_seen_stack *stack)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (; stack && g_hash_table_add(watch->defined_stacks, (void *)stack); stack = stack->caller)
        g_ptr_array_add(frames, (void *)stack);
    for (guint i = frames->len; i-- > 0;) {
        const struct wh_seen_stack *frame = frames->pdata[i];
        const struct wh_seen_function *function = frame->function;
        if (g_hash_table_add(watch->defined_functions, (void *)function))
            ADD(events, function, function->id, function->name, function->qualname, function->file,
                .first_line = function->first_line);
        ADD(events, frame, frame->id + WH_STACK_CUT,
            frame->caller ? frame->caller->id + WH_STACK_CUT : 0, function->id, frame->line);
    }
}

static void define_process(struct wh_watch *watch, GArray *events)
{
    wh_watch_refresh(watch);
    uint64_t watched_ns = watch->now_ns - watch->first_ns;
    watch->process.sample_hz =
        watched_ns ? (uint32_t)MAX(1e9 * (double)(watch->looks - 1) / (double)watched_ns + 0.5, 1)
                   : 1;
    ADD_WHOLE(events, process, watch->process);
    for (guint i = 0; i < watch->argv->len; i++)
        ADD(events, argument, i, watch->argv->pdata[i]);
    if (watch->was_cut)
        ADD(events, notice, WH_LIMIT_THREADS, 1);
}

static void define_resources(struct wh_watch *watch, GArray *events, bool full)
{
    WH_EACH_VALUE (struct wh_watched_resource, resource, watch->resources) {
        if (resource->is_defined && !full)
            continue;
        struct wh_resource_event event = resource->event;
        g_autofree char *taker =
            event.holder_pid ? wh_proc_file((pid_t)event.holder_pid, "comm", NULL, NULL) : NULL;
        event.holder_name = taker ? g_string_chunk_insert(watch->texts, g_strchomp(taker)) : NULL;
        event.site = wh_stack_id(watch, resource->site);
        ADD_WHOLE(events, resource, event);
        resource->is_defined = true;
    }
    WH_EACH_VALUE (const struct wh_watched_instance, instance, watch->instances)
        if (instance->shared.inode && (full || instance->seen_ns > watch->told_ns))
            ADD_WHOLE(events, shared, instance->shared);
}

/* Actors */

static uint32_t ghost_of(struct wh_watch *watch, GArray *events)
{
    watch->ghost = watch->ghost ?: ++watch->last_id;
    ADD(events, thread, watch->ghost, .name = "An unknown thread");
    return watch->ghost;
}

static void tell_wait(struct wh_watch *watch, GArray *events, const struct wh_watched_actor *actor)
{
    const struct wh_watched_wait *wait = &actor->wait;
    struct wh_open_wait_event event = {actor->id,
                                       wh_resource_id(wait->instance),
                                       wait->instance->id,
                                       wait->op,
                                       wait->state,
                                       wait->start_ns,
                                       wh_stack_id(watch, wait->stack),
                                       wait->timed,
                                       .executor = wait->executor ? wait->executor->id : 0,
                                       .role = actor->running_role};
    const struct wh_watched_hold *hold = wait->holder_is_sure ? wh_hold_in_way(wait) : NULL;
    if (hold && hold->holder->id == wait->holder) {
        event.holder = wait->holder;
        event.holder_stack = wh_stack_id(watch, hold->stack);
        event.holder_in_with = hold->in_with;
        event.inferred = hold->inferred;
    } else if (wait->instance->holder_has_ended && wait->op == WH_OP_ACQUIRE) {
        event.holder = ghost_of(watch, events);
    }
    ADD_WHOLE(events, open_wait, event);
}

static void tell_syscall(struct wh_watch *watch, GArray *events,
                         const struct wh_watched_actor *thread)
{
    uint32_t subjects = CLAMP(thread->syscall.subject_count, 1, WH_MOST_SUBJECTS);
    for (uint32_t i = 0; i < subjects; i++) {
        struct wh_event event = wh_syscall_event_of(watch, thread, i, watch->now_ns);
        event.syscall.open = true;
        g_array_append_val(events, event);
    }
}

static void tell_roles(GArray *events, const struct wh_watched_actor *thread, bool full)
{
    WH_EACH (struct wh_watched_role, role, thread->roles) {
        struct wh_role_tally_event *tally = &role->tally;
        if (full || !role->is_defined)
            ADD_WHOLE(events, role, role->event);
        role->is_defined = true;
        tally->most_alive = MAX(tally->most_alive, MAX(tally->alive, tally->started > 0));
        if (full || tally->most_alive)
            ADD_WHOLE(events, role_tally, *tally);
        *tally = (struct wh_role_tally_event){tally->role, .alive = tally->alive, tally->alive};
    }
}

static void tell_actor(struct wh_watch *watch, GArray *events, struct wh_watched_actor *actor,
                       bool full)
{
    if (!actor->role && (full || !actor->is_defined))
        ADD_WHOLE(events, thread, actor->definition);
    if (actor->role && (full || !actor->is_defined)) {
        actor->task.stack = actor->task.since_ns ? wh_stack_id(watch, actor->stack) : 0;
        ADD_WHOLE(events, task, actor->task);
    }
    bool is_still = !actor->role && !actor->is_stirred && !full;
    actor->is_defined = true;
    /* What the next `still` repeats must have no holder, since that may change unseen. */
    actor->is_stirred = actor->wait.holder || actor->state != (actor->wait.state ?: WH_BLOCKED);
    actor->sample = 0;
    if (is_still) {
        ADD(events, still, actor->id, 1, watch->now_ns);
        return;
    }
    if (!actor->role)
        ADD_WHOLE(events, thread_totals, actor->totals);
    WH_EACH_IN (struct wh_watched_usage, usage, actor->usages) {
        if (full || usage->has_changed)
            ADD_WHOLE(events, usage, usage->event);
        usage->has_changed = false;
    }
    if (actor->wait.instance)
        tell_wait(watch, events, actor);
    if (actor->syscall.start_ns)
        tell_syscall(watch, events, actor);
}

static void tell_holds(struct wh_watch *watch, GArray *events)
{
    WH_EACH (const struct wh_watched_hold, hold, watch->holds) {
        hold->holder->is_stirred = true;
        if (!wh_kind_has(hold->instance->kind, WH_AWAITS_WORK))
            ADD(events, open_hold, hold->holder->id, wh_resource_id(hold->instance),
                hold->instance->id, wh_is_loan(hold), hold->start_ns,
                wh_stack_id(watch, hold->stack), wh_stack_id(watch, hold->holder->stack),
                hold->inferred);
    }
}

static bool has_ended(const struct wh_watched_actor *actor)
{
    return (actor->thread ?: actor)->totals.ended;
}

static GArray *body_of(struct wh_watch *watch, struct wh_keyframe_plan plan)
{
    GArray *events = WH_ARRAY_OF(struct wh_event);
    WH_EACH (struct wh_watched_actor, actor, watch->actors) {
        tell_actor(watch, events, actor, plan.full);
        if (!actor->role) {
            tell_roles(events, actor, plan.full);
        }
        if (plan.with_positions && !has_ended(actor) && !actor->task.end_ns)
            ADD(events, position, actor->id, wh_stack_id(watch, actor->stack), actor->state,
                actor->activity);
    }
    tell_holds(watch, events);
    WH_EACH (struct wh_watched_actor, actor, watch->actors)
        wh_tell_of_loop(watch, actor, events);
    g_array_append_vals(events, watch->tallies->data, watch->tallies->len);
    g_array_append_vals(events, watch->examples->data, watch->examples->len);
    if (watch->stopped_since_ns && plan.is_last)
        ADD(events, stop, watch->stopped_since_ns, watch->now_ns - watch->stopped_since_ns);
    if (plan.survey)
        g_array_append_vals(events, plan.survey->data, plan.survey->len);
    return events;
}

/* The keyframe */

static void emit(struct wh_watch *watch, const struct wh_event *events, guint count,
                 uint64_t emitted_ns)
{
    for (guint i = 0; i < count; i++, watch->origin.seq++)
        watch->sink->take(watch->sink->context,
                          &(struct wh_envelope){watch->origin, emitted_ns,
                                                watch->sink->clock_offset_ns, WHOHELD_VERSION},
                          &events[i]);
}

static void start_afresh(struct wh_watch *watch)
{
    g_array_set_size(watch->tallies, 0);
    g_array_set_size(watch->examples, 0);
    g_hash_table_remove_all(watch->tally_rows);
    g_hash_table_remove_all(watch->named_stacks);
    g_string_chunk_clear(watch->texts);
    /* Backwards, since a task needs its thread. */
    for (guint i = watch->actors->len; i-- > 0;)
        if (has_ended(watch->actors->pdata[i]))
            g_ptr_array_remove_index(watch->actors, i);
    wh_forget_instances(watch);
    watch->told_ns = watch->now_ns;
}

void wh_watch_tell(struct wh_watch *watch, struct wh_keyframe_plan plan)
{
    plan.full |= !watch->keyframes || plan.is_last || watch->now_ns >= watch->full_ns + FULL_EVERY_NS;
    g_autoptr(GArray) head = WH_ARRAY_OF(struct wh_event);
    ADD(head, keyframe, WH_FORMAT_VERSION, watch->keyframes, watch->now_ns, plan.full,
        .fresh = !watch->keyframes);
    if (plan.full) {
        watch->full_ns = watch->now_ns;
        g_hash_table_remove_all(watch->defined_stacks);
        g_hash_table_remove_all(watch->defined_functions);
        define_process(watch, head);
    }
    g_autoptr(GArray) resources = WH_ARRAY_OF(struct wh_event);
    define_resources(watch, resources, plan.full);
    g_autoptr(GArray) body = body_of(watch, plan);
    ADD(body, keyframe_end, watch->keyframes++, watch->now_ns, .reason = plan.reason);
    WH_EACH_VALUE (const struct wh_seen_stack, stack, watch->named_stacks)
        define_stack(watch, head, stack);

    uint64_t emitted_ns = wh_read_clock(CLOCK_MONOTONIC);
    emit(watch, (const void *)head->data, head->len, emitted_ns);
    emit(watch, (const void *)resources->data, resources->len, emitted_ns);
    emit(watch, (const void *)body->data, body->len, emitted_ns);
    start_afresh(watch);
}

/* Tells what the looks have shown as one keyframe. docs/contributing/events.md has the rules. */
#include "cli/sampling/sampled.h"
#include "tracer/recorder/kernel.h"

static const uint64_t FULL_EVERY_NS = 1000 * WH_MILLISECOND_NS;

#define ADD(events, name, ...) g_array_append_vals(events, WH_EVENT_OF(name, __VA_ARGS__), 1)
#define ADD_WHOLE(events, name, fields) \
    g_array_append_vals(events, &(struct wh_event){WH_EVENT_##name, .name = (fields)}, 1)

/* Definitions */

static void define_stack(struct wh_sampled *sampled, GArray *events,
                         const struct wh_seen_stack *stack)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (; stack && g_hash_table_add(sampled->defined_stacks, (void *)stack); stack = stack->caller)
        g_ptr_array_add(frames, (void *)stack);
    for (guint i = frames->len; i-- > 0;) {
        const struct wh_seen_stack *frame = frames->pdata[i];
        const struct wh_seen_function *function = frame->function;
        if (g_hash_table_add(sampled->defined_functions, (void *)function))
            ADD(events, function, function->id, function->name, function->qualname, function->file,
                .first_line = function->first_line);
        ADD(events, frame, frame->id + WH_STACK_CUT,
            frame->caller ? frame->caller->id + WH_STACK_CUT : 0, function->id, frame->line);
    }
}

static void define_process(struct wh_sampled *sampled, GArray *events)
{
    struct wh_load_event load = wh_sampled_refresh(sampled);
    if (load.cpus)
        ADD_WHOLE(events, load, load);
    uint64_t sampled_ns = sampled->now_ns - sampled->first_ns;
    sampled->process.sample_hz =
        sampled_ns ? (uint32_t)MAX(1e9 * (double)(sampled->looks - 1) / (double)sampled_ns + 0.5, 1)
                   : 1;
    ADD_WHOLE(events, process, sampled->process);
    for (guint i = 0; i < sampled->argv->len; i++)
        ADD(events, argument, i, sampled->argv->pdata[i]);
    if (sampled->was_cut)
        ADD(events, notice, WH_LIMIT_UNREAD, 1);
}

static void define_resources(struct wh_sampled *sampled, GArray *events, bool full)
{
    WH_EACH_VALUE (struct wh_sampled_resource, resource, sampled->resources) {
        if (resource->is_defined && !full)
            continue;
        struct wh_resource_event event = resource->event;
        char taker[16] = "";
        if (event.holder_pid)
            wh_kernel_process_name(event.holder_pid, taker);
        event.holder_name = *taker ? g_string_chunk_insert(sampled->texts, taker) : NULL;
        event.site = wh_stack_id(sampled, resource->site);
        ADD_WHOLE(events, resource, event);
        resource->is_defined = true;
    }
    WH_EACH_VALUE (const struct wh_sampled_instance, instance, sampled->instances)
        if (instance->shared.inode && (full || instance->seen_ns > sampled->told_ns))
            ADD_WHOLE(events, shared, instance->shared);
}

/* Actors */

static uint32_t ghost_of(struct wh_sampled *sampled, GArray *events)
{
    sampled->ghost = sampled->ghost ?: ++sampled->last_id;
    ADD(events, thread, sampled->ghost, .name = "An unknown thread");
    return sampled->ghost;
}

static void tell_wait(struct wh_sampled *sampled, GArray *events,
                      const struct wh_sampled_actor *actor)
{
    const struct wh_sampled_wait *wait = &actor->wait;
    struct wh_open_wait_event event = {actor->id,
                                       wh_resource_id(wait->instance),
                                       wait->instance->id,
                                       wait->op,
                                       wait->state,
                                       wait->start_ns,
                                       wh_stack_id(sampled, wait->stack),
                                       wait->timed,
                                       .executor = wait->executor ? wait->executor->id : 0,
                                       .role = actor->running_role};
    const struct wh_sampled_hold *hold = wait->holder_is_sure ? wh_hold_in_way(wait) : NULL;
    if (hold && hold->holder->id == wait->holder) {
        event.holder = wait->holder;
        event.holder_stack = wh_stack_id(sampled, hold->stack);
        event.holder_in_with = hold->in_with;
        event.inferred = hold->inferred;
    } else if (wait->instance->holder_has_ended && wait->op == WH_OP_ACQUIRE) {
        event.holder = ghost_of(sampled, events);
    }
    ADD_WHOLE(events, open_wait, event);
}

static void tell_syscall(struct wh_sampled *sampled, GArray *events,
                         const struct wh_sampled_actor *thread)
{
    uint32_t subjects = CLAMP(thread->syscall.subject_count, 1, WH_MOST_SUBJECTS);
    for (uint32_t i = 0; i < subjects; i++) {
        struct wh_event event = wh_syscall_event_of(sampled, thread, i, sampled->now_ns);
        event.syscall.open = true;
        g_array_append_val(events, event);
    }
}

static void tell_roles(GArray *events, const struct wh_sampled_actor *thread, bool full)
{
    WH_EACH (struct wh_sampled_role, role, thread->roles) {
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

static void tell_actor(struct wh_sampled *sampled, GArray *events, struct wh_sampled_actor *actor,
                       bool full)
{
    if (!actor->role && (full || !actor->is_defined))
        ADD_WHOLE(events, thread, actor->definition);
    if (actor->role && (full || !actor->is_defined)) {
        actor->task.stack = actor->task.since_ns ? wh_stack_id(sampled, actor->stack) : 0;
        ADD_WHOLE(events, task, actor->task);
    }
    bool is_still = !actor->role && !actor->is_stirred && !full;
    actor->is_defined = true;
    /* What the next `still` repeats must have no holder, since that may change unseen. */
    actor->is_stirred = actor->wait.holder || actor->state != (actor->wait.state ?: WH_BLOCKED);
    actor->sample = 0;
    if (is_still) {
        ADD(events, still, actor->id, 1, sampled->now_ns);
        return;
    }
    if (!actor->role)
        ADD_WHOLE(events, thread_totals, actor->totals);
    WH_EACH_IN (struct wh_sampled_usage, usage, actor->usages) {
        if (full || usage->has_changed)
            ADD_WHOLE(events, usage, usage->event);
        usage->has_changed = false;
    }
    if (actor->wait.instance)
        tell_wait(sampled, events, actor);
    if (actor->syscall.start_ns)
        tell_syscall(sampled, events, actor);
}

static void tell_holds(struct wh_sampled *sampled, GArray *events)
{
    WH_EACH (const struct wh_sampled_hold, hold, sampled->holds) {
        hold->holder->is_stirred = true;
        if (!wh_kind_has(hold->instance->kind, WH_AWAITS_WORK))
            ADD(events, open_hold, hold->holder->id, wh_resource_id(hold->instance),
                hold->instance->id, wh_is_loan(hold), hold->start_ns,
                wh_stack_id(sampled, hold->stack), wh_stack_id(sampled, hold->holder->stack),
                hold->inferred);
    }
}

static bool has_ended(const struct wh_sampled_actor *actor)
{
    return (actor->thread ?: actor)->totals.ended;
}

static GArray *body_of(struct wh_sampled *sampled, struct wh_keyframe_plan plan)
{
    GArray *events = WH_ARRAY_OF(struct wh_event);
    WH_EACH (struct wh_sampled_actor, actor, sampled->actors) {
        tell_actor(sampled, events, actor, plan.full);
        if (!actor->role)
            tell_roles(events, actor, plan.full);
        if (plan.with_positions && !has_ended(actor) && !actor->task.end_ns)
            ADD(events, position, actor->id, wh_stack_id(sampled, actor->stack), actor->state,
                actor->activity);
    }
    tell_holds(sampled, events);
    WH_EACH (struct wh_sampled_actor, actor, sampled->actors)
        wh_tell_of_loop(sampled, actor, events);
    g_array_append_vals(events, sampled->tallies->data, sampled->tallies->len);
    g_array_append_vals(events, sampled->examples->data, sampled->examples->len);
    if (sampled->stopped_since_ns && plan.is_last)
        ADD(events, stop, sampled->stopped_since_ns, sampled->now_ns - sampled->stopped_since_ns);
    if (plan.survey)
        g_array_append_vals(events, plan.survey->data, plan.survey->len);
    return events;
}

/* The keyframe */

static void emit(struct wh_sampled *sampled, const struct wh_event *events, guint count,
                 uint64_t emitted_ns)
{
    for (guint i = 0; i < count; i++, sampled->origin.seq++)
        sampled->sink->take(sampled->sink->context,
                            &(struct wh_envelope){sampled->origin, emitted_ns,
                                                  sampled->sink->clock_offset_ns, WHOHELD_VERSION},
                            &events[i]);
}

static void start_afresh(struct wh_sampled *sampled)
{
    g_array_set_size(sampled->tallies, 0);
    g_array_set_size(sampled->examples, 0);
    g_hash_table_remove_all(sampled->tally_rows);
    g_hash_table_remove_all(sampled->named_stacks);
    g_string_chunk_clear(sampled->texts);
    /* Backwards, since a task needs its thread. */
    for (guint i = sampled->actors->len; i-- > 0;)
        if (has_ended(sampled->actors->pdata[i]))
            g_ptr_array_remove_index(sampled->actors, i);
    wh_forget_instances(sampled);
    sampled->told_ns = sampled->now_ns;
}

void wh_sampled_tell(struct wh_sampled *sampled, struct wh_keyframe_plan plan)
{
    plan.full |=
        !sampled->keyframes || plan.is_last || sampled->now_ns >= sampled->full_ns + FULL_EVERY_NS;
    g_autoptr(GArray) head = WH_ARRAY_OF(struct wh_event);
    ADD(head, keyframe, WH_FORMAT_VERSION, sampled->keyframes, sampled->now_ns, plan.full,
        .fresh = !sampled->keyframes);
    if (plan.full) {
        sampled->full_ns = sampled->now_ns;
        g_hash_table_remove_all(sampled->defined_stacks);
        g_hash_table_remove_all(sampled->defined_functions);
        define_process(sampled, head);
    }
    g_autoptr(GArray) resources = WH_ARRAY_OF(struct wh_event);
    define_resources(sampled, resources, plan.full);
    g_autoptr(GArray) body = body_of(sampled, plan);
    ADD(body, keyframe_end, sampled->keyframes++, sampled->now_ns, .reason = plan.reason);
    WH_EACH_VALUE (const struct wh_seen_stack, stack, sampled->named_stacks)
        define_stack(sampled, head, stack);

    uint64_t emitted_ns = wh_read_clock(CLOCK_MONOTONIC);
    emit(sampled, (const void *)head->data, head->len, emitted_ns);
    emit(sampled, (const void *)resources->data, resources->len, emitted_ns);
    emit(sampled, (const void *)body->data, body->len, emitted_ns);
    start_afresh(sampled);
}

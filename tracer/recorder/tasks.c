/* Roles, and the actors that their tasks have. */
#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/open.h"
#include "tracer/state/task.h"

static void emit_role(struct wh_live_role *role, uint64_t now)
{
    struct wh_role_tally_event tally = wh_role_collect(role, now);
    if (!wh_recording())
        return;
    if (role->defined_in != wh_epoch)
        WH_EMIT(role, role->id, role->thread, role->name);
    role->defined_in = wh_epoch;
    if (tally.most_alive || tally.running_ns)
        wh_emit(&(struct wh_event){.type = WH_EVENT_role_tally, .role_tally = tally});
}

/* To join several is to wait for each, so any one that cannot end says all. */
static void offer_to_joiner(const struct wh_task_actor *child, const struct wh_live_task *task)
{
    const struct wh_live_task *joiner = wh_task_of(task->joiner);
    struct wh_task_actor *parent = joiner ? WH_LOAD(joiner->actor) : NULL;
    if (!parent || !joiner->token || joiner->token != task->joiner_token)
        return;
    struct wh_wait wait;
    bool waits = wh_copy_wait(&child->actor.wait, &wait);
    const struct wh_instance *instance = waits ? wh_awaited_instance(&wait) : NULL;
    uint32_t owner = instance ? WH_LOAD(instance->owner) : 0;
    uint8_t rank = 1 + waits + (waits && wait.awaited.op != WH_OP_GET) + (owner != 0) +
                   (owner == parent->actor.id);
    if (rank > parent->seen_child_rank) {
        parent->seen_child_rank = rank;
        parent->seen_child = child->actor.id;
    }
}

static uint32_t joined_by(const struct wh_task_actor *each, const struct wh_live_task *task)
{
    const struct wh_live_task *joined = wh_task_of(task->joined);
    const struct wh_task_actor *actor = joined ? WH_LOAD(joined->actor) : NULL;
    return actor ? actor->actor.id : each->seen_child;
}

static void emit_actor(struct wh_task_actor *each, uint32_t role, bool full)
{
    struct wh_task_event event = {.task = each->actor.id, .role = role, .start_ns = each->start_ns};
    const struct wh_live_task *task = WH_LOAD(each->task);
    if (!task) {
        event.end_ns = WH_LOAD(each->vacated_ns);
    } else if (!WH_LOAD(task->is_running) && !WH_LOAD(each->actor.wait.start_ns)) {
        event.since_ns = WH_LOAD(task->since_ns);
        event.activity = WH_LOAD(task->suspension.activity);
        event.stack = task->suspension.stack;
    }
    uint64_t posture = wh_mix(wh_mix(1, event.end_ns), event.since_ns);
    if (full || posture != each->seen_posture) {
        wh_define_stack(event.stack);
        wh_emit(&(struct wh_event){.type = WH_EVENT_task, .task = event});
    }
    each->seen_posture = posture;
    wh_emit_usages(&each->actor, full);
    if (task)
        wh_emit_open_of_task(&each->actor, event.stack, joined_by(each, task));
    each->seen_child = each->seen_child_rank = 0;
}

uint32_t wh_visit_tasks(bool full)
{
    uint64_t now = wh_now();
    uint32_t count = 0;
    WH_EACH_ROLE (role)
        if (WH_LOAD(role->id))
            emit_role(role, now);
    WH_EACH_TASK_ACTOR (each) {
        const struct wh_live_task *task = WH_LOAD(each->task);
        if (task && wh_recording())
            offer_to_joiner(each, task);
    }
    WH_EACH_TASK_ACTOR (each) {
        uint32_t role = WH_LOAD(each->role);
        if (!role)
            continue;
        count++;
        if (wh_recording())
            emit_actor(each, role, full);
        wh_renew_usages(&each->actor);
    }
    wh_roles_tidy(now);
    return count;
}

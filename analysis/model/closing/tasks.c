/* Roles and their actors. */
#include "analysis/model/closing/closing.h"

static void set_life(struct wh_actor *actor, uint64_t start_ns, uint64_t end_ns, bool ended)
{
    const struct wh_thread *thread = actor->thread;
    const struct wh_process *process = thread->process;
    actor->ended = ended || thread->ended;
    actor->end_ns = MIN(ended ? end_ns : thread->end_ns, process->end_ns);
    actor->start_ns = MIN(MAX(start_ns, process->start_ns), actor->end_ns);
    actor->measured = thread->measured && actor->end_ns > process->start_ns;
}

static struct wh_role *add_role(struct wh_closing *closing, const struct wh_role_account *account)
{
    const struct wh_role_event *definition = &account->definition;
    struct wh_role *role = wh_role_add(closing->process);
    role->actor = (struct wh_actor){
        .thread = wh_thread_by_id(closing, definition->thread),
        .id = definition->role,
        .name =
            wh_intern(closing->process->recording, *definition->name ? definition->name : "(task)"),
        .role = role,
    };
    set_life(&role->actor, wh_since_start(closing, account->start_ns),
             wh_since_start(closing, account->end_ns), !account->sum.alive);
    role->tasks = account->sum.started;
    role->most_alive = account->sum.most_alive;
    role->life_ns = account->sum.life_ns;
    role->running_ns = MIN(account->sum.running_ns, role->life_ns);
    return role;
}

void wh_close_tasks(struct wh_closing *closing)
{
    GHashTable *by_id = closing->process->task_ids;
    g_autoptr(GPtrArray) roles = wh_in_order_of_ids(closing->ledger->roles);
    WH_EACH (const struct wh_role_account, account, roles)
        wh_add_by_id(by_id, account->definition.role, &add_role(closing, account)->actor);
    g_autoptr(GPtrArray) tasks = wh_in_order_of_ids(closing->ledger->tasks);
    WH_EACH (const struct wh_task_event, event, tasks) {
        const struct wh_actor *any = wh_by_id(by_id, event->role);
        struct wh_actor *actor = g_memdup2(any, sizeof *any);
        actor->id = event->task;
        set_life(actor, wh_since_start(closing, event->start_ns),
                 wh_since_start(closing, event->end_ns), event->end_ns);
        g_ptr_array_add(actor->role->actors, wh_add_by_id(by_id, actor->id, actor));
    }
}

void wh_add_to_role(const struct wh_resource *resource, const struct wh_usage *usage)
{
    struct wh_role *role = usage->actor->role;
    role->time_ns[wh_state_of_wait(resource, usage->op)] += usage->wait_ns;
    role->timeouts += usage->timeouts;
    role->cancellations += usage->cancellations;
}

/* A role's time: samples say where its tasks ran, and tallies where they waited. */
#include "analysis/model/each.h"
#include "analysis/profile/selection.h"

static void add(GHashTable *by_thread, unsigned states, const struct wh_actor *task,
                struct wh_weight weight)
{
    if (wh_is_task(task) && states & WH_STATE_BIT(weight.state))
        wh_add_weight(by_thread, task->role, weight);
}

static void weigh_steps(const struct wh_process *process, unsigned states, GHashTable *by_thread)
{
    g_autoptr(GHashTable) sampled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WH_EACH (const struct wh_tally, sample, process->samples) {
        if (sample->task && !g_hash_table_contains(sampled, sample->task))
            g_hash_table_insert(sampled, sample->task, g_new0(uint64_t, 1));
        if (sample->task)
            *(uint64_t *)g_hash_table_lookup(sampled, sample->task) += sample->time_ns;
    }
    WH_EACH (const struct wh_tally, sample, process->samples) {
        const uint64_t *all_ns = g_hash_table_lookup(sampled, sample->task);
        if (sample->task && *all_ns)
            add(by_thread, states, sample->task,
                (struct wh_weight){
                    sample->stack, sample->state, sample->count,
                    wh_scale(sample->task->role->running_ns, sample->time_ns, *all_ns)});
    }
    static const struct wh_function unsampled = WH_PLACEHOLDER("<not sampled>");
    static const struct wh_stack unsampled_stack = {.function = &unsampled};
    WH_EACH (const struct wh_role, role, process->roles)
        if (!g_hash_table_contains(sampled, &role->actor))
            add(by_thread, states, &role->actor,
                (struct wh_weight){&unsampled_stack, WH_GIL_HELD, 0, role->running_ns});
}

void wh_weigh_tasks(const struct wh_process *process, unsigned states, GHashTable *by_thread)
{
    if (!process->roles->len)
        return;
    weigh_steps(process, states, by_thread);
    WH_EACH (const struct wh_resource, resource, process->resources)
        WH_EACH (const struct wh_tally, wait, resource->waits)
            add(by_thread, states, wait->actor,
                (struct wh_weight){wait->stack, wh_state_of_wait(resource, wait->op), 0,
                                   wait->time_ns});
    const struct wh_moment *last = process->moments->pdata[process->moments->len - 1];
    WH_EACH_IN (const struct wh_open, wait, last->waits)
        add(by_thread, states, wait->actor,
            (struct wh_weight){wait->stack, wait->state, 0,
                               wh_minus(last->at_ns, MAX(wait->start_ns, process->start_ns))});
    static const struct wh_function suspended = WH_PLACEHOLDER("<sleep or I/O>");
    static const struct wh_stack suspended_stack = {.function = &suspended};
    WH_EACH (const struct wh_role, role, process->roles)
        add(by_thread, states, &role->actor,
            (struct wh_weight){&suspended_stack, WH_BLOCKED, 0, wh_suspended_ns(role)});
}

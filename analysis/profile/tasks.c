/* A role's time: samples say where its tasks ran, and tallies where they waited. */
#include "analysis/model/each.h"
#include "analysis/profile/weighing.h"

static void add(GHashTable *owners, unsigned states, const struct wh_actor *task,
                struct wh_weight weight)
{
    if (wh_is_task(task) && states & WH_STATE_BIT(weight.state))
        wh_add_weight(owners, task->role, weight);
}

static void weigh_steps(const struct wh_process *process, unsigned states, GHashTable *owners)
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
            add(owners, states, sample->task,
                (struct wh_weight){
                    sample->stack, sample->state, sample->count,
                    .time_ns = wh_scale(sample->task->role->running_ns, sample->time_ns, *all_ns)});
    }
    WH_EACH (const struct wh_role, role, process->roles)
        if (!g_hash_table_contains(sampled, &role->actor))
            add(owners, states, &role->actor,
                (struct wh_weight){&wh_unsampled_stack, WH_GIL_HELD, .time_ns = role->running_ns});
}

void wh_weigh_tasks(const struct wh_process *process, unsigned states, GHashTable *owners)
{
    if (!process->roles->len)
        return;
    weigh_steps(process, states, owners);
    g_autoptr(GArray) waits = wh_waits_of(process);
    WH_EACH_IN (const struct wh_tally, wait, waits)
        add(owners, states, wait->actor,
            (struct wh_weight){wait->stack, wait->state, .time_ns = wait->time_ns,
                               .resource = wait->resource});
    static const struct wh_function suspended = WH_PLACEHOLDER("<sleep or I/O>");
    static const struct wh_stack suspended_stack = {.function = &suspended};
    WH_EACH (const struct wh_role, role, process->roles)
        add(owners, states, &role->actor,
            (struct wh_weight){&suspended_stack, WH_BLOCKED, .time_ns = wh_suspended_ns(role)});
}

/*
 * A thread's time in each state is known exactly, so samples only say where it went. That keeps a
 * profile in step with the report, even where the program's rhythm is the sampler's.
 */
#include "analysis/model/each.h"
#include "analysis/profile/weighing.h"

/* Of the two states outside the GIL, only the sum is exact. */
static int group_of(int state)
{
    return state == WH_NOGIL_CPU ? WH_BLOCKED : state;
}

static void scale(struct wh_thread_stacks *stacks, unsigned states)
{
    uint64_t exact_ns[WH_STATES] = {0};
    uint64_t sampled_ns[WH_STATES] = {0};
    for (int state = 0; state < WH_STATES; state++)
        exact_ns[group_of(state)] += stacks->thread->time_ns[state];
    g_autoptr(GArray) samples = stacks->weights;
    WH_EACH_IN (struct wh_weight, weight, samples)
        sampled_ns[group_of(weight->state)] += weight->time_ns;

    stacks->weights = g_array_new(FALSE, FALSE, sizeof(struct wh_weight));
    WH_EACH_IN (struct wh_weight, weight, samples) {
        int group = group_of(weight->state);
        weight->time_ns = wh_scale(exact_ns[group], weight->time_ns, sampled_ns[group]);
        if (weight->time_ns && states & WH_STATE_BIT(weight->state))
            g_array_append_vals(stacks->weights, weight, 1);
    }
    for (int state = 0; state < WH_STATES; state++) {
        struct wh_weight rest = {&wh_unsampled_stack, state,
                                 .time_ns = stacks->thread->time_ns[state]};
        if (rest.time_ns && !sampled_ns[group_of(state)] && states & WH_STATE_BIT(state))
            g_array_append_val(stacks->weights, rest);
    }
}

/* The waits that blocked a thread, as opposed to suspending a task. */
static void add_waits(const struct wh_process *process, GHashTable *owners)
{
    g_autoptr(GArray) waits = wh_waits_of(process);
    WH_EACH_IN (struct wh_tally, wait, waits) {
        wait->task = wait->actor;
        wait->actor = (struct wh_actor *)wh_waiter_in(wait->actor);
        if (!wh_is_task(wait->actor))
            wh_add_sample(owners, wait, wait->state, wait->time_ns);
    }
}

void wh_weigh_threads(const struct wh_process *process, const struct wh_selection *selection,
                      GHashTable *owners)
{
    WH_EACH (struct wh_tally, sample, process->samples)
        if (!selection->by_resource || !wh_is_waiting(sample->state) ||
            sample->state == WH_GIL_WAIT)
            wh_add_sample(owners, sample, sample->state, sample->time_ns);
    if (selection->by_resource)
        add_waits(process, owners);
    WH_EACH (struct wh_thread, thread, process->threads) {
        struct wh_thread_stacks *stacks = g_hash_table_lookup(owners, thread);
        if (stacks)
            scale(stacks, selection->states);
    }
}

/* Names those who had a pool's items or a queue's work while others waited. */
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

/* Whoever cancels an executor's tasks takes them from its queue too, and is no worker for that. */
static void keep_workers(GPtrArray *samples)
{
    g_autoptr(GHashTable) workers = g_hash_table_new(NULL, NULL);
    WH_EACH (const struct wh_tally, sample, samples)
        if (wh_library_frame(sample->stack, "/concurrent/futures/thread.py", "_worker"))
            g_hash_table_add(workers, sample->actor);
    for (guint i = samples->len; g_hash_table_size(workers) && i-- > 0;)
        if (!g_hash_table_contains(workers, ((struct wh_tally *)samples->pdata[i])->actor))
            g_ptr_array_remove_index_fast(samples, i);
}

/* Samples meet few of a crowd in which each thread has had only a moment's loan. */
static bool misses_most(const struct wh_times *sampled, const struct wh_resource *pool,
                        enum wh_op borrow)
{
    static const uint64_t SECOND_NS = 1000 * WH_MS, CROWD = 10;
    uint64_t threads = 0;
    WH_EACH (const struct wh_usage, usage, pool->usages)
        threads += usage->op == borrow && usage->held_ns;
    return wh_lends(pool) && wh_times_most(sampled) < sampled->total_ns / CROWD &&
           pool->total[borrow].held_ns < threads * SECOND_NS / MAX(pool->process->sample_hz, 1);
}

/* The length of the loans, or else their number, is the best guide where samples are none. */
static struct wh_times *count_loans(const struct wh_resource *resource, enum wh_op op,
                                    enum wh_op borrow)
{
    struct wh_times *borrowers = wh_times_new();
    g_autoptr(wh_times) waiters = wh_wait_times(resource, op);
    const struct wh_actor *sole_waiter = wh_times_sole_actor(waiters); /* who waited for others */
    WH_EACH (const struct wh_usage, usage, resource->usages)
        if (usage->op == borrow && usage->actor != sole_waiter)
            wh_times_add(borrowers, usage->actor,
                         op == borrow && wh_lends(resource) ? usage->held_ns : usage->acquisitions);
    return borrowers;
}

static void locate_loans(struct wh_parties *borrowers, const GPtrArray *samples)
{
    g_autoptr(GPtrArray) loans = g_ptr_array_new_with_free_func(g_free);
    WH_EACH (const struct wh_tally, sample, samples) {
        struct wh_tally loan = {
            .actor = sample->actor,
            .stack = wh_borrowing_call(sample->resource, sample->loan_stack, sample->stack),
            .time_ns = sample->time_ns};
        g_ptr_array_add(loans, g_memdup2(&loan, sizeof loan));
    }
    wh_locate_acquisitions(borrowers, loans);
}

static bool is_in_users_code(const struct wh_stack *stack)
{
    return stack && wh_stack_user_frame(stack)->function->provenance == WH_CODE_USER;
}

/* A library's tasks borrow only on behalf of the threads that run the user's code for them. */
static void blame_those_served(struct wh_finding *finding)
{
    const struct wh_root *root = &finding->roots.list[0];
    if (!wh_are_tasks(&finding->culprits) || !finding->roots.count ||
        !wh_is_result(finding->upstream) ||
        is_in_users_code(wh_party_at(&finding->culprits, 0)->stack) ||
        !is_in_users_code(wh_root_link(root)->stack) || root->time_ns < finding->cost_ns / 2)
        return;
    g_array_set_size(finding->culprits.list, 0);
    finding->culprits.omitted = root->actors.omitted;
    finding->culprits.omitted_ns = root->actors.omitted_ns;
    wh_blame_root(finding, root, finding->cost_ns);
    finding->activity = wh_root_activity(root);
    finding->activity_stack = wh_root_link(root)->stack;
    finding->has_own_roots = true;
}

void wh_blame_borrowers(struct wh_finding *finding, enum wh_op op, enum wh_op borrow)
{
    const struct wh_resource *resource = finding->resource;
    g_autoptr(GPtrArray) samples =
        wh_select(wh_samples_for(resource, op), (struct wh_match){.ops = WH_BIT(op)});
    if (wh_has(resource, WH_HAS_WORKERS))
        keep_workers(samples);
    g_autoptr(wh_times) borrowers = wh_times_of(samples);
    if (!samples->len || (op == borrow && misses_most(borrowers, resource, borrow))) {
        wh_times_free(borrowers);
        borrowers = count_loans(resource, op, borrow);
    }

    wh_share_cost(finding, borrowers);
    wh_locate(&finding->culprits, samples);
    if (op == borrow)
        locate_loans(&finding->culprits, samples);
    struct wh_conduct conduct = wh_conduct_of(samples);
    wh_finding_set_conduct(finding, &conduct);
    wh_look_upstream(finding, op);
    blame_those_served(finding);
}

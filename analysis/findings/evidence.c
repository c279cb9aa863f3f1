/* Questions about a resource that several rules ask. */
#include "analysis/explain/walk.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

const struct wh_stack *wh_last_seen_at(const struct wh_actor *actor)
{
    if (actor->thread->exception_stack)
        return actor->thread->exception_stack;
    const struct wh_history *history = &actor->thread->process->history;
    const struct wh_example *last = NULL;
    for (int strand = WH_STRAND_WAITS; strand <= WH_STRAND_WORK; strand++)
        WH_EACH_IN (const struct wh_example, example, history->strands[strand])
            if (example->actor == actor && example->stack &&
                wh_stack_user_frame(example->stack)->function->provenance >= WH_CODE_PACKAGE &&
                (!last || wh_example_end(example) > wh_example_end(last)))
                last = example;
    return last ? last->stack : NULL;
}

bool wh_is_found(const struct wh_inquiry *inquiry, const struct wh_resource *resource)
{
    WH_EACH (const struct wh_finding, finding, inquiry->findings)
        if (finding->resource == resource && !g_str_equal(finding->kind, "lock_contention"))
            return true;
    return false;
}

static bool has_party_at(const struct wh_parties *parties, const struct wh_stack *line)
{
    WH_EACH_IN (const struct wh_party, party, parties->list)
        if (party->stack && wh_line_equal(wh_stack_user_frame(party->stack), line))
            return true;
    return false;
}

static struct wh_finding *naming(const struct wh_inquiry *inquiry, const struct wh_stack *stack,
                                 bool as_victim)
{
    const struct wh_stack *line = wh_stack_user_frame(stack);
    WH_EACH (struct wh_finding, finding, inquiry->findings) {
        if (!line || (finding->resource && finding->resource->category == WH_CATEGORY_GIL))
            continue;
        if (has_party_at(&finding->culprits, line) ||
            (as_victim && has_party_at(&finding->victims, line)))
            return finding;
        for (uint32_t i = 0; i < finding->roots.count; i++)
            if (wh_line_equal(wh_stack_user_frame(wh_root_link(&finding->roots.list[i])->stack),
                              line))
                return finding;
    }
    return NULL;
}

struct wh_finding *wh_finding_that_blames(const struct wh_inquiry *inquiry,
                                          const struct wh_stack *stack)
{
    return naming(inquiry, stack, false);
}

bool wh_is_named(const struct wh_inquiry *inquiry, const struct wh_stack *stack)
{
    return naming(inquiry, stack, true);
}

struct wh_conduct wh_conduct_of(const GPtrArray *blame_samples)
{
    uint64_t all_ns = 0;
    WH_EACH (const struct wh_tally, sample, blame_samples)
        all_ns += sample->time_ns;

    struct wh_conduct conduct = {.mostly = WH_DOING_UNKNOWN};
    WH_EACH (const struct wh_tally, sample, blame_samples) {
        double share = wh_share(sample->time_ns, all_ns);
        conduct.share[sample->activity] += share;
        if (conduct.share[sample->activity] > conduct.share[conduct.mostly])
            conduct.mostly = sample->activity;
    }

    g_autoptr(GPtrArray) typical = g_ptr_array_new();
    WH_EACH (struct wh_tally, sample, blame_samples)
        if (sample->activity == conduct.mostly && sample->stack)
            g_ptr_array_add(typical, sample);
    conduct.stack = wh_heaviest_stack(typical);
    return conduct;
}

void wh_finding_set_conduct(struct wh_finding *finding, const struct wh_conduct *conduct)
{
    finding->activity = conduct->mostly;
    finding->activity_stack = conduct->stack;
}

static void add_unfinished(GPtrArray *found, const struct wh_resource *resource, enum wh_op op)
{
    const GPtrArray *moments = resource->process->moments;
    const struct wh_moment *last = moments->pdata[moments->len - 1];
    WH_EACH_IN (struct wh_open, wait, last->waits)
        if (wait->resource == resource && wait->op == op)
            g_ptr_array_add(found, wait);
}

GPtrArray *wh_unfinished_waits(const struct wh_resource *resource, enum wh_op op)
{
    GPtrArray *found = g_ptr_array_new();
    add_unfinished(found, resource, op);
    for (guint i = 0; resource->members && i < resource->members->len; i++)
        add_unfinished(found, resource->members->pdata[i], op);
    return found;
}

/* Whom most of the wait was for. */
static void find_holder(struct wh_incident *worst, const struct wh_resource *resource)
{
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain(explanation, worst->waiter, worst->start_ns, worst->start_ns + worst->duration_ns,
               1);
    g_autoptr(wh_times) holders = wh_times_new();
    WH_EACH (const struct wh_part, part, explanation->parts)
        if (part->length > 1 && wh_is_within(part->links[0].resource, resource))
            wh_times_add(holders, part->links[1].actor, part->time_ns);
    uint64_t most_ns = wh_times_most(holders), longest_ns = 0;
    WH_EACH (const struct wh_part, part, explanation->parts) {
        const struct wh_link *holder = &part->links[1];
        if (part->length > 1 && wh_is_within(part->links[0].resource, resource) &&
            part->time_ns > longest_ns && wh_times_get(holders, holder->actor) == most_ns) {
            longest_ns = part->time_ns;
            worst->holder = holder->actor;
            worst->holder_stack = holder->stack;
        }
    }
}

struct wh_incident wh_worst_wait(const struct wh_resource *resource, enum wh_op op,
                                 const struct wh_times *victims)
{
    struct wh_incident worst = {0};
    WH_EACH_IN (const struct wh_example, wait, resource->worst_waits) {
        uint64_t duration_ns = MIN(wait->duration_ns, wh_times_get(victims, wait->actor));
        if (wait->op == op && duration_ns > worst.duration_ns)
            worst = (struct wh_incident){wait->start_ns, duration_ns, .waiter = wait->actor,
                                         .waiter_stack = wait->stack};
    }
    if (worst.waiter)
        find_holder(&worst, resource);

    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(resource, op);
    WH_EACH (const struct wh_open, wait, unfinished) {
        uint64_t duration_ns = MIN(wait->duration_ns, wh_times_get(victims, wait->actor));
        if (duration_ns > worst.duration_ns)
            worst =
                (struct wh_incident){wait->start_ns, duration_ns,        true,       wait->holder,
                                     wait->actor,    wait->holder_stack, wait->stack};
    }
    return worst;
}

void wh_locate_victims(struct wh_finding *finding, enum wh_op op)
{
    g_autoptr(GPtrArray) waits =
        wh_select(finding->resource->waits, (struct wh_match){.ops = WH_BIT(op)});
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(finding->resource, op);
    g_autofree struct wh_tally *open = g_new(struct wh_tally, unfinished->len);
    for (guint i = 0; i < unfinished->len; i++) {
        const struct wh_open *wait = unfinished->pdata[i];
        open[i] = (struct wh_tally){
            .actor = wait->actor, .stack = wait->stack, .time_ns = wait->duration_ns};
        g_ptr_array_add(waits, &open[i]);
    }
    wh_locate(&finding->victims, waits);
}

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
    WH_EACH_IN (const struct wh_party, actor, root->actors.list) {
        struct wh_party culprit = {actor->actor, actor->time_ns,
                                   .stack = wh_root_link(root)->stack};
        g_array_append_val(finding->culprits.list, culprit);
    }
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
    g_autoptr(wh_times) borrowers = wh_times_new();
    WH_EACH (const struct wh_tally, sample, samples) {
        wh_times_add(borrowers, sample->actor, sample->time_ns);
    }
    if (!samples->len || (op == borrow && misses_most(borrowers, resource, borrow))) {
        wh_times_free(borrowers);
        borrowers = count_loans(resource, op, borrow);
    }

    wh_choose_culprits(finding, borrowers);
    double scale = wh_share(finding->cost_ns, borrowers->total_ns);
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        culprit->time_ns = (uint64_t)(scale * (double)culprit->time_ns);
    finding->culprits.omitted_ns = (uint64_t)(scale * (double)finding->culprits.omitted_ns);
    wh_locate(&finding->culprits, samples);
    if (op == borrow)
        locate_loans(&finding->culprits, samples);
    struct wh_conduct conduct = wh_conduct_of(samples);
    wh_finding_set_conduct(finding, &conduct);
    wh_look_upstream(finding, op);
    blame_those_served(finding);
}

/* hang: a program waits for what its workers should deliver, and they are all idle or gone. */
#include "analysis/findings/tree/death.h"
#include "analysis/findings/tree/story.h"

static const uint64_t LEAST_WAIT_NS = 500 * WH_MS;
/* Where other threads still run, only a death makes the case, and it takes longer. */
static const uint64_t LEAST_AFTER_DEATH_NS = 1000 * WH_MS;

static bool asks_of_workers(const struct wh_tree_node *node)
{
    static const char *const calls[][2] = {
        {"/multiprocessing/queues.py", "get"},
        {"/multiprocessing/queues.py", "put"},
        {"/multiprocessing/queues.py", "join"},
        {"/multiprocessing/connection.py", "recv"},
        {"/multiprocessing/connection.py", "recv_bytes"},
        {"/multiprocessing/pool.py", "wait"},
        {"/multiprocessing/pool.py", "next"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (wh_library_frame(node->stack, calls[i][0], calls[i][1]))
            return !node->next && wh_leads_to(node->member->main, node);
    return false;
}

/* One that multiprocessing started for it, perhaps through a fork server. */
static bool works_for(const struct wh_process *worker, const struct wh_process *process)
{
    const struct wh_process *parent = *worker->name ? wh_parent_of(worker) : NULL;
    return parent && (parent == process || (!*parent->name && wh_parent_of(parent) == process));
}

struct loss {
    const struct wh_actor *worker; /* the last that died, or else the last that ended; or NULL */
    struct wh_death death;
};

static struct loss find_loss(const struct wh_tree *tree, const struct wh_process *process)
{
    struct loss loss = {0};
    WH_EACH (const struct wh_process, worker, process->recording->processes) {
        if (worker->heard_ns >= tree->at_ns || !works_for(worker, process))
            continue;
        struct wh_death death = wh_death_of(worker);
        if ((death.fate != WH_DIED && death.fate != WH_EXITED) || !wh_main_actor(worker))
            continue;
        if (death.fate > loss.death.fate ||
            (death.fate == loss.death.fate &&
             worker->heard_ns > loss.worker->thread->process->heard_ns))
            loss = (struct loss){wh_main_actor(worker), death};
    }
    return loss;
}

static void add_culprit(struct wh_finding *finding, struct wh_edge edge)
{
    struct wh_party culprit = {edge.actor, finding->cost_ns,
                               .stack = edge.last_stack ?: edge.want_stack};
    g_array_append_val(finding->culprits.list, culprit);
    g_array_append_val(finding->edges, edge);
}

static void describe_loss(struct wh_finding *finding, struct loss loss, bool has_workers)
{
    const char *fate = wh_fate_in_words(loss.death.fate);
    const struct wh_stack *last = wh_last_seen_at(loss.worker);
    if (last && wh_stack_user_frame(last)->function->provenance < WH_CODE_PACKAGE)
        last = NULL;
    add_culprit(finding,
                (struct wh_edge){loss.worker, .last_stack = last, .hold_words = g_strdup(fate)});
    wh_append(&finding->summary, ", but %s %s, and %s.", loss.worker->name, fate,
              has_workers ? "the other workers all wait too" : "no worker is left");
    wh_tell_of_blow(finding, loss.death.blow);
    finding->advice = g_strdup(
        loss.death.fate == WH_DIED
            ? "Whatever it was working on is lost. Find out why it died: a crash, or the kernel's "
              "killer when memory is short? Wait with a timeout and check on the workers, or use "
              "ProcessPoolExecutor, which raises BrokenProcessPool."
            : "Find out whether it ended early (an exception?), or whether more is awaited than was "
              "asked for. Wait with a timeout, and check on the workers.");
}

static void report(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                   const struct wh_tree_node *node, struct loss loss, const GPtrArray *workers)
{
    inquiry->process = node->member->process;
    struct wh_finding *finding = wh_finding_add(inquiry, NULL);
    g_autoptr(GPtrArray) core = wh_chain_from(node);
    wh_add_bystanders(inquiry, finding, tree, core);
    struct wh_party victim = {node->actor, MIN(node->duration_ns, finding->cost_ns),
                              .stack = node->stack};
    g_array_prepend_val(finding->victims.list, victim);
    finding->worst = (struct wh_incident){node->start_ns, victim.time_ns, true,
                                          .waiter = node->actor, .waiter_stack = node->stack};
    g_autofree char *need = wh_need_in_words(node);
    finding->summary = g_strdup_printf("%s %s", node->actor->name, need);
    if (loss.worker) {
        describe_loss(finding, loss, workers->len);
        return;
    }
    WH_EACH (const struct wh_tree_node, worker, workers)
        add_culprit(finding, (struct wh_edge){worker->actor, .want_stack = worker->stack,
                                              .want_words = wh_need_in_words(worker)});
    g_autofree char *names = wh_name_parties(&finding->culprits);
    finding->activity = WH_DOING_WAIT;
    wh_append(&finding->summary, ", but %s %s too, and no thread that could end these waits can run.",
              names, workers->len > 1 ? "wait" : "waits");
    finding->advice = g_strdup("Make sure that each job gets its answer, or its task_done(), on every "
                               "path, exceptions included, and that no more answers are awaited than "
                               "jobs were given.");
}

static void examine(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                    const struct wh_tree_node *node, bool lenient)
{
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    bool is_behind_another = false;
    WH_EACH (const struct wh_member, member, tree->members) {
        if (!member->main || !works_for(member->process, node->member->process))
            continue;
        g_ptr_array_add(workers, member->main);
        is_behind_another |= g_hash_table_contains(inquiry->explained, member->main->actor);
    }
    if (is_behind_another) {
        g_hash_table_add(inquiry->explained, (void *)node->actor);
        return;
    }
    WH_EACH (const struct wh_tree_node, worker, workers)
        if (!worker->stuck)
            return;
    struct loss loss = find_loss(tree, node->member->process);
    uint64_t lost_ns = loss.worker ? loss.worker->thread->process->heard_ns : 0;
    if (lenient ? loss.death.fate == WH_DIED && wh_is_at_end(node->member) &&
                      MAX(lost_ns, node->start_ns) + LEAST_AFTER_DEATH_NS < tree->at_ns
                : loss.worker || workers->len)
        report(inquiry, tree, node, loss, workers);
}

static void search(struct wh_inquiry *inquiry, struct wh_tree *tree)
{
    for (int lenient = 0; lenient <= 1; lenient++) {
        wh_mark_stuck(tree, lenient);
        WH_EACH (const struct wh_tree_node, node, tree->nodes)
            if (node->stuck && node->duration_ns >= LEAST_WAIT_NS && asks_of_workers(node) &&
                !g_hash_table_contains(inquiry->explained, node->actor))
                examine(inquiry, tree, node, lenient);
    }
}

static void find(struct wh_inquiry *inquiry, const struct wh_recording *recording)
{
    wh_each_tree(inquiry, recording, search);
}

const struct wh_rule wh_lost_work_rule = {"hang", WH_TIER_HANG, .in_recording = find};

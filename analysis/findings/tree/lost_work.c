/* hang: a program waits for what its workers should deliver, and they are all idle or gone. */
#include "analysis/findings/edges.h"
#include "analysis/findings/tree/bystanders.h"
#include "analysis/findings/tree/death.h"
#include "analysis/findings/tree/story.h"
#include "analysis/model/shared.h"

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
        {"/concurrent/futures/_base.py", "result"},
        {"/concurrent/futures/_base.py", "wait"},
        {"/concurrent/futures/_base.py", "as_completed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (wh_library_frame(node->stack, calls[i][0], calls[i][1]))
            return !node->next && wh_leads_to(node->member->main, node);
    return false;
}

/* A Pool's threads end only once every task has its result. */
static bool is_joined_pool(const struct wh_tree_node *node)
{
    const struct wh_tree_node *main = node->member->main;
    return main && main != node && !node->next && wh_leads_to(main, node) &&
           wh_library_frame(main->stack, "/multiprocessing/pool.py", "join");
}

/*
 * The process whose workers should end the node's wait, or NULL. A multiprocessing Event or Barrier
 * is also a way to idle, and is often awaited by a worker that the program joins.
 */
static const struct wh_process *employer_of(const struct wh_tree *tree,
                                            const struct wh_tree_node *node)
{
    const struct wh_process *process = node->member->process;
    if (asks_of_workers(node) || is_joined_pool(node))
        return process;
    if (!wh_awaits_shared_signal(node) || node->next || !wh_leads_to(node->member->main, node) ||
        process->catches_term)
        return NULL;
    WH_EACH (const struct wh_member, member, tree->members)
        if (member != node->member && member->own && wh_leads_to(member->main, node))
            return member->process->catches_term ? NULL : member->process;
    return process;
}

/* One that multiprocessing started for it, perhaps through a fork server. */
static bool works_for(const struct wh_process *worker, const struct wh_process *process)
{
    const struct wh_process *parent = *worker->name ? wh_parent_of(worker) : NULL;
    return parent && (parent == process || (!*parent->name && wh_parent_of(parent) == process));
}

struct lost_worker {
    const struct wh_actor *actor; /* the last that died, or else the last that ended; or NULL */
    struct wh_death death;
};

static bool was_joined_before(const struct wh_process *worker, const struct wh_process *process,
                              uint64_t at_ns)
{
    WH_EACH_IN (const struct wh_process_call, call, process->process_calls)
        if (call->target == worker->pid && !call->signal && worker->heard_ns < at_ns)
            return true;
    return false;
}

static struct lost_worker find_lost_worker(const struct wh_tree *tree,
                                           const struct wh_tree_node *node,
                                           const struct wh_process *process)
{
    struct lost_worker lost = {0};
    WH_EACH (const struct wh_process, worker, process->recording->processes) {
        if (worker->heard_ns >= tree->at_ns || !works_for(worker, process))
            continue;
        struct wh_death death = wh_death_of(worker);
        /* The program knew of that end when it began to wait for a signal. */
        if (wh_awaits_shared_signal(node) && node->member->process == process &&
            was_joined_before(worker, process, node->start_ns))
            continue;
        if ((death.fate != WH_DIED && death.fate != WH_EXITED) || !wh_main_actor(worker))
            continue;
        if (death.fate > lost.death.fate ||
            (death.fate == lost.death.fate &&
             worker->heard_ns > lost.actor->thread->process->heard_ns))
            lost = (struct lost_worker){wh_main_actor(worker), death};
    }
    return lost;
}

/* A bare pipe would tell of its writers' end, if the reader did not have their end of it too. */
static bool keeps_pipe_open(const struct wh_tree_node *node)
{
    return node->need == WH_NEEDS_DATA && !wh_queue_in_hand(node) &&
           wh_can_rescue(node->member, node);
}

/* One that does not wait for its next job is the one to look at. */
static int busy_first(const void *first, const void *second)
{
    const struct wh_tree_node *a = *(void *const *)first, *b = *(void *const *)second;
    return wh_gets_from_process_queue(a->stack) - wh_gets_from_process_queue(b->stack);
}

static void describe_lost_worker(struct wh_finding *finding, struct lost_worker lost,
                                 bool has_workers)
{
    const char *fate = wh_fate_in_words(lost.death.fate);
    const struct wh_stack *last = wh_last_seen_at(lost.actor);
    wh_add_edge(finding,
                (struct wh_edge){lost.actor, .last_stack = last, .hold_words = g_strdup(fate)},
                finding->cost_ns);
    wh_append(&finding->summary, ", but %s %s, and %s.", lost.actor->name, fate,
              has_workers ? "the other workers all wait too" : "no worker is left");
    wh_blame_killer(finding, lost.death.kill_call);
    finding->advice = g_strdup(
        lost.death.fate == WH_DIED
            ? "Whatever it was working on is lost. Find out why it died: a crash, or the kernel's "
              "killer when memory is short? Wait with a timeout and check on the workers, or use "
              "ProcessPoolExecutor, which raises BrokenProcessPool."
            : "Find out whether it ended early (an exception?), or whether more is awaited than "
              "was asked for. Wait with a timeout, and check on the workers.");
}

static void report(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                   const struct wh_tree_node *node, struct lost_worker lost, GPtrArray *workers)
{
    g_autoptr(GPtrArray) core = wh_chain_from(node);
    struct wh_finding *finding = wh_finding_add_stuck(inquiry, tree, core);
    WH_EACH (const struct wh_tree_node, worker, workers)
        g_hash_table_add(inquiry->explained, (void *)worker->actor);
    struct wh_party victim = {node->actor, MIN(node->duration_ns, finding->cost_ns),
                              .stack = node->stack};
    g_array_prepend_val(finding->victims.list, victim);
    finding->worst = (struct wh_incident){node->start_ns, victim.time_ns, true,
                                          .waiter = node->actor, .waiter_stack = node->stack};
    g_autofree char *need = wh_need_in_words(node);
    finding->summary = g_strdup_printf("%s %s", node->actor->name, need);
    if (lost.actor) {
        describe_lost_worker(finding, lost, workers->len);
        if (keeps_pipe_open(node))
            wh_append(&finding->advice,
                      " This process has the pipe's other end open too, so it gets no end of file: "
                      "close that once the child has started.");
        return;
    }
    g_ptr_array_sort(workers, busy_first);
    WH_EACH (const struct wh_tree_node, worker, workers)
        wh_add_edge(finding,
                    (struct wh_edge){worker->actor, .want_stack = worker->stack,
                                     .want_words = wh_need_in_words(worker)},
                    finding->cost_ns);
    finding->activity = WH_DOING_WAIT;
    const struct wh_edge *first = &g_array_index(finding->edges, struct wh_edge, 0);
    const struct wh_open *own = ((const struct wh_tree_node *)workers->pdata[0])->wait;
    if (own && !wh_has(own->resource, WH_CROSSES_PROCESSES) && !own->resource->whole) {
        g_autofree char *place = wh_at_place(&finding->culprits);
        wh_append(&finding->summary, ", but %s %s%s, and no thread that could end that can run.",
                  first->actor->name, first->want_words, place);
        finding->advice = g_strdup(
            "The task itself hangs. A process has its own copy of threading's and queue's objects, "
            "which no other can reach: use multiprocessing's, and wait with a timeout.");
        return;
    }
    g_autofree char *names = wh_name_parties(&finding->culprits);
    wh_append(&finding->summary,
              ", but %s %s too, and no thread that could end these waits can run.", names,
              workers->len > 1 ? "wait" : "waits");
    const struct wh_tree_node *worker = workers->pdata[0];
    if (finding->process->from_outside && own && !worker->held &&
        wh_awaits_inner_lock(own->resource, own->stack)) {
        finding->advice = g_strdup(
            "Nobody is seen to hold the lock of that queue. A process that dies inside get() or "
            "put() leaves it locked for all, so find out whether one was killed.");
        return;
    }
    finding->advice =
        g_strdup("Make sure that each job gets its answer, or its task_done(), on every "
                 "path, exceptions included, and that no more answers are awaited than "
                 "jobs were given.");
}

/* It waits for workers that an earlier finding has shown to be stuck. */
static void add_behind(struct wh_inquiry *inquiry, const struct wh_tree_node *node,
                       const GPtrArray *workers)
{
    g_hash_table_add(inquiry->explained, (void *)node->actor);
    struct wh_party victim = {node->actor,
                              MIN(node->duration_ns, node->member->process->recording->duration_ns),
                              .stack = node->stack};
    WH_EACH (struct wh_finding, finding, inquiry->findings) {
        WH_EACH (const struct wh_tree_node, worker, workers) {
            if (worker->member->process != finding->process)
                continue;
            g_array_append_val(finding->victims.list, victim);
            wh_cut_parties(&finding->victims);
            finding->cost_ns += victim.time_ns;
            return;
        }
    }
}

static void examine(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                    const struct wh_tree_node *node, bool lenient)
{
    const struct wh_process *employer = employer_of(tree, node);
    if (!employer)
        return;
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    bool is_behind_another = false;
    WH_EACH (const struct wh_member, member, tree->members) {
        if (!member->main || !works_for(member->process, employer))
            continue;
        g_ptr_array_add(workers, member->main);
        is_behind_another |= g_hash_table_contains(inquiry->explained, member->main->actor);
    }
    if (is_behind_another && employer != node->member->process)
        return;
    if (is_behind_another) {
        add_behind(inquiry, node, workers);
        return;
    }
    WH_EACH (const struct wh_tree_node, worker, workers)
        if (!worker->stuck)
            return;
    struct lost_worker lost = find_lost_worker(tree, node, employer);
    uint64_t lost_ns = lost.actor ? lost.actor->thread->process->heard_ns : 0;
    if (lenient ? lost.death.fate == WH_DIED && wh_is_at_end(node->member) &&
                      MAX(lost_ns, node->start_ns) + LEAST_AFTER_DEATH_NS < tree->at_ns
                : (lost.actor && (!is_joined_pool(node) || lost.death.fate == WH_DIED)) ||
                      (workers->len && asks_of_workers(node)))
        report(inquiry, tree, is_joined_pool(node) ? node->member->main : node, lost, workers);
}

static void search(struct wh_inquiry *inquiry, struct wh_tree *tree)
{
    for (int lenient = 0; lenient <= 1; lenient++) {
        wh_mark_stuck(tree, lenient);
        WH_EACH (const struct wh_tree_node, node, tree->nodes)
            if (node->stuck && node->duration_ns >= LEAST_WAIT_NS &&
                !g_hash_table_contains(inquiry->explained, node->actor))
                examine(inquiry, tree, node, lenient);
    }
}

static void find(struct wh_inquiry *inquiry, const struct wh_recording *recording)
{
    wh_each_tree(inquiry, recording, search);
}

const struct wh_rule wh_lost_work_rule = {"hang", WH_TIER_HANG, .in_recording = find};

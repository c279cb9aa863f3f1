/* A deadlock in words: its edges, its sentence and the way out. */
#include "analysis/findings/deadlock_story.h"

#include "analysis/findings/edges.h"

enum {
    MOST_EDGES = 256
};

static char *want_words(const struct wh_node *node, const struct wh_resource *held)
{
    const struct wh_open *wait = node->wait;
    if (wh_reentered_call(wait))
        return g_strdup("waits for it again");
    if (wh_take_op(wait->resource) == WH_OP_JOIN && wait->holder)
        return g_strdup_printf("waits for %s to end", wait->holder->name);
    if (wh_is_result(wait->resource) && wait->holder == node->actor && wait->task)
        return g_strdup("waits for a result that only its own loop can give");
    if (wh_is_result(wait->resource) && wait->holder && (wait->holder->role || node->actor->role))
        return g_strdup_printf("waits for a result from %s", wait->holder->name);
    if (wh_is_result(wait->resource))
        return wait->holder ? g_strdup_printf("waits for a task that %s runs", wait->holder->name)
                            : g_strdup("waits for a task that is still queued");
    if (wait->resource == held && wait->holder != node->actor && wait->op != WH_OP_PUT &&
        wait->op != WH_OP_GET)
        return wait->holder ? g_strdup_printf("waits for the one that %s holds", wait->holder->name)
                            : g_strdup("waits for more");
    g_autofree char *name = wh_name_awaited(wait->resource, wait->op);
    return g_strdup_printf("waits for %s%s", name, wait->holder == node->actor ? " again" : "");
}

/* The wait that this thread keeps from ending, by preference one of the cycle. */
static const struct wh_open *wait_behind(const struct wh_node *node, GHashTable *core)
{
    const struct wh_node *chosen = NULL;
    WH_EACH (const struct wh_node, waiter, node->waiters) {
        if (!chosen || g_hash_table_contains(core, waiter))
            chosen = waiter;
    }
    if (chosen && !chosen->actor)
        chosen = chosen->waiters->len ? chosen->waiters->pdata[0] : NULL;
    return chosen && !chosen->presumed && !chosen->needs_thread ? chosen->wait : NULL;
}

/* A child knows the parent's threads only by name and id. */
static const struct wh_actor *in_parent(const struct wh_thread *thread)
{
    const struct wh_process *parent = thread->process->forked_from;
    for (guint i = 0; parent && i < parent->threads->len; i++) {
        const struct wh_thread *original = parent->threads->pdata[i];
        if (thread->inherited ? original->tid == thread->tid : original->id == thread->id)
            return &original->actor;
    }
    return &thread->actor;
}

/* A thread's wait is that of the task that it runs. */
static const struct wh_actor *shown_for(const struct wh_node *node)
{
    return (node->wait ? node->wait->task : NULL) ?: node->actor;
}

static void add_edge(struct wh_finding *finding, const struct wh_wait_graph *graph,
                     const struct wh_node *node, const struct wh_open *behind)
{
    bool inherited = node->actor->thread->inherited;
    struct wh_edge edge = {.actor = inherited ? in_parent(node->actor->thread) : shown_for(node)};
    const struct wh_open *hold = behind ? wh_hold_behind(graph, behind, node->actor) : NULL;
    const struct wh_stack *reentered = node->wait ? wh_reentered_call(node->wait) : NULL;
    if (reentered) {
        edge.holds = node->wait->resource;
        edge.hold_stack = reentered;
        g_autofree char *name = wh_name_resource(edge.holds);
        edge.hold_words = g_strdup_printf("holds the inner lock of %s", name);
    } else if (behind && (hold || behind->resource->category <= WH_CATEGORY_LOCK)) {
        edge.holds = hold ? hold->resource : behind->resource;
        edge.hold_stack = hold && hold->stack ? hold->stack : behind->holder_stack;
        g_autofree char *name = wh_name_resource(edge.holds);
        const char *verb = inherited                            ? "held"
                           : node->gone                         ? "ended with"
                           : wh_has(edge.holds, WH_HAS_WORKERS) ? "is a worker of"
                           : hold && hold->loan                 ? "has borrowed from"
                                                                : "holds";
        edge.hold_words = g_strdup_printf("%s %s", verb, name);
        if (wh_has(edge.holds, WH_HAS_WORKERS))
            edge.hold_stack = NULL; /* that is the executor's own loop */
    }

    if (!edge.hold_words && node->wait && node->wait->task)
        edge.hold_words = g_strdup_printf("blocks %s", node->actor->name);
    uint64_t time_ns = finding->cost_ns;
    if (node->needs_thread) {
        const struct wh_node *thread = node->dependencies->pdata[0];
        edge.from = shown_for(thread);
        edge.want_stack = edge.last_stack = node->wait ? node->wait->stack
                                            : hold     ? hold->running_stack
                                                       : NULL;
        edge.want_words = g_strdup_printf("needs its loop's thread, %s", thread->actor->name);
    } else if (node->wait) {
        edge.wants = node->wait->resource;
        edge.want_stack = node->wait->stack;
        edge.from = shown_for(node->dependencies->pdata[0]);
        edge.want_words = want_words(node, edge.holds);
        time_ns = graph->moment->at_ns - node->wait->start_ns;
    } else if (inherited && hold && hold->running_stack) {
        edge.last_stack = hold->running_stack;
    } else if (!edge.holds) {
        edge.hold_words = g_strdup("has ended");
        edge.last_stack = wh_last_seen_at(node->actor);
    }
    wh_add_edge(finding, edge, time_ns);
}

static void describe_fork(struct wh_finding *finding, const struct wh_edge *holder)
{
    const struct wh_process *child = finding->process;
    g_autofree char *place = wh_stack_place(child->fork_stack);
    g_autofree char *victims = wh_name_parties(&finding->victims);
    finding->summary = g_strdup_printf(
        "Process %u was forked at %s while %s %s, so its copy is locked with no thread to release "
        "it, and %s in the child cannot go on.",
        child->pid, place, holder->actor->name, holder->hold_words, victims);
    finding->advice = g_strdup(
        "Start children with the \"spawn\" or \"forkserver\" method, fork before any thread "
        "starts, or make a new lock in the child with os.register_at_fork().");
    if (child->fork_thread)
        wh_add_edge(finding,
                    (struct wh_edge){in_parent(child->fork_thread), .hold_stack = child->fork_stack,
                                     .hold_words = g_strdup("forked meanwhile")},
                    0);
}

static void describe_abandonment(struct wh_finding *finding, const struct wh_edge *edge)
{
    g_autofree char *victims = wh_name_parties(&finding->victims);
    if (edge->holds) {
        finding->summary = g_strdup_printf("%s %s still held, so %s cannot go on.",
                                           edge->actor->name, edge->hold_words, victims);
        finding->advice = g_strdup("Take it in a `with` statement, so that an exception or an "
                                   "early return cannot skip the release.");
    } else {
        finding->summary =
            g_strdup_printf("%s has ended and no other %s takes from its queue, "
                            "so %s cannot go on.",
                            edge->actor->name, edge->actor->role ? "task" : "thread", victims);
        finding->advice = g_strdup("Find out why the consumer ended (an exception?), and make it "
                                   "call task_done() in a `finally` block if the queue is joined.");
    }
}

static const char *cycle_advice(const struct wh_finding *finding, bool presumed)
{
    const char *particular = NULL; /* a kind's own advice; the GIL's only if there is no other */
    unsigned traits = ~0U;         /* those that all the awaited resources have */
    bool only_locks = !presumed, only_joins = true, awaits_own_executor = false;
    WH_EACH_IN (const struct wh_edge, edge, finding->edges) {
        bool blocks_loop = edge->wants && wh_waiter_in(edge->actor) != edge->actor;
        if (blocks_loop)
            return "A coroutine must not block its loop's thread. Await the result instead, as "
                   "with asyncio.wrap_future() or to_thread(), and keep no threading lock across "
                   "an `await`.";
        if (!edge->wants)
            continue;
        if (edge->from == edge->actor && wh_awaits_inner_lock(edge->wants, edge->want_stack))
            return "A finalizer, callback or signal handler ran inside a call on this object and "
                   "called it again, but its lock is not re-entrant. From such code use "
                   "queue.SimpleQueue, which is.";
        if (!particular || !wh_is_gil(edge->wants))
            particular = wh_wording_of(edge->wants->kind)->cycle_advice ?: particular;
        traits &= wh_kind_row(edge->wants->kind).traits;
        only_joins &= wh_take_op(edge->wants) == WH_OP_JOIN;
        only_locks &= edge->wants->category == WH_CATEGORY_LOCK;
        awaits_own_executor |= wh_is_result(edge->wants) && !edge->from;
    }
    if (particular)
        return particular;
    if (awaits_own_executor)
        return "A task must not wait for another task of its own executor. Give the inner tasks "
               "an executor of their own, or call them directly; more workers only put it off.";
    if (only_locks && finding->edges->len == 1 && traits & WH_SUSPENDS)
        return "This lock is not re-entrant. Release it before the inner call, or give that a "
               "variant that expects it to be held.";
    if (only_locks && finding->edges->len == 1)
        return "This lock is not re-entrant. Release it before the inner call, or use an RLock.";
    if (only_locks)
        return WH_ADVICE_ON_ORDER;
    if (traits & WH_HAS_DEPTH && presumed)
        return "An item was taken and never marked as done. Call task_done() in a `finally` block.";
    if (traits & WH_MAY_LEND)
        return "Only the waiting threads could make room. Give back what was borrowed on every "
               "path, and before borrowing more.";
    if (only_joins && traits & WH_SUSPENDS)
        return "Let one task await the others, and none of those await it.";
    if (wh_are_tasks(&finding->culprits))
        return "Release the lock before waiting for another's work: that work needs it.";
    if (only_joins)
        return "Let one thread join the others, and none of those join it.";
    return "Release the lock before waiting for another thread's work: that thread needs it.";
}

static void describe_cycle(struct wh_finding *finding, bool presumed)
{
    wh_tell_edges(finding, false);
    if (presumed)
        wh_append(&finding->summary, ", and %s can run.",
                  wh_are_tasks(&finding->culprits) ? "nothing else" : "no other thread");
    else
        wh_tell_none_can_go_on(finding);
    finding->advice = g_strdup(cycle_advice(finding, presumed));
}

void wh_describe_deadlock(struct wh_finding *finding, const struct wh_wait_graph *graph,
                          const GPtrArray *core)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < core->len; i++)
        g_hash_table_add(members, core->pdata[i]);
    bool presumed = false, inferred = false;
    WH_EACH (const struct wh_node, node, core) {
        inferred |= node->wait && node->wait->inferred && node->wait->op == WH_OP_ACQUIRE;
        presumed |= node->presumed;
        if (node->actor && finding->edges->len == MOST_EDGES)
            finding->culprits.omitted++;
        else if (node->actor)
            add_edge(finding, graph, node, wait_behind(node, members));
    }

    const struct wh_node *root = core->pdata[0];
    const struct wh_edge *first = &g_array_index(finding->edges, struct wh_edge, 0);
    if (!root->gone)
        describe_cycle(finding, presumed);
    else if (root->actor->thread->inherited)
        describe_fork(finding, first);
    else
        describe_abandonment(finding, first);
    if (inferred)
        wh_append(&finding->summary,
                  " A holder that the lock does not name is inferred from its frames.");
    if (root->gone && finding->process->from_outside && finding->process->forked)
        wh_append(&finding->summary, " This process was forked, so that may have been a thread of "
                                     "its parent, which held the lock at the fork.");
}

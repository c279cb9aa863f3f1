/* deadlock: threads wait for one another, or for a thread that is gone, and others behind them. */
#include "analysis/findings/deadlock_story.h"

#include <stdlib.h>

/* Adds to `nodes` every stuck node, not yet taken, that can be reached from them. */
static void spread(GPtrArray *nodes, bool to_dependencies)
{
    for (guint i = 0; i < nodes->len; i++) {
        const struct wh_node *node = nodes->pdata[i];
        const GPtrArray *neighbours = to_dependencies ? node->dependencies : node->waiters;
        WH_EACH (struct wh_node, neighbour, neighbours) {
            if (neighbour->stuck && !neighbour->taken) {
                neighbour->taken = true;
                g_ptr_array_add(nodes, neighbour);
            }
        }
    }
}

/* What came undone before the recording's end was a hang only if a signal broke it. */
static bool is_hang(const struct wh_wait_graph *graph, const GPtrArray *nodes)
{
    bool hang = graph->moment == wh_final_moment(graph->process);
    for (guint i = 0; !hang && i < nodes->len; i++)
        hang = wh_was_interrupted(nodes->pdata[i], graph->moment->at_ns);
    return hang;
}

/* Nobody can tell of a task's open wait that something will cancel it. */
static bool was_cancelled(const struct wh_wait_graph *graph, const GPtrArray *core)
{
    WH_EACH (const struct wh_node, node, core) {
        if (wh_is_task(node->actor) && wh_was_interrupted(node, graph->moment->at_ns))
            return true;
    }
    return false;
}

static bool is_reported(const struct wh_inquiry *inquiry, const GPtrArray *core)
{
    WH_EACH (const struct wh_node, node, core) {
        if (node->actor && g_hash_table_contains(inquiry->explained, node->actor))
            return true;
    }
    return false;
}

static void add_waiter(struct wh_inquiry *inquiry, struct wh_finding *finding,
                       const struct wh_wait_graph *graph, const struct wh_open *wait)
{
    finding->cost_ns += graph->moment->at_ns - wait->start_ns;
    g_hash_table_add(inquiry->explained, wait->resource);
    const GPtrArray *loans = g_hash_table_lookup(graph->holds, GUINT_TO_POINTER(wait->executor));
    if (wait->executor && loans)
        g_hash_table_add(inquiry->explained, ((const struct wh_open *)loans->pdata[0])->resource);
}

/* A bystander that waits for a lock or a result tells more than one that only joins. */
static int joiners_last(gconstpointer left, gconstpointer right)
{
    const struct wh_node *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->wait && a->wait->op == WH_OP_JOIN) - (b->wait && b->wait->op == WH_OP_JOIN);
}

static void report(struct wh_inquiry *inquiry, const struct wh_wait_graph *graph,
                   struct wh_node *root)
{
    g_autoptr(GPtrArray) core = g_ptr_array_new();
    root->taken = true;
    g_ptr_array_add(core, root);
    spread(core, true);
    g_autoptr(GPtrArray) all = g_ptr_array_copy(core, NULL, NULL);
    spread(all, false);
    if ((root->gone && all->len == 1) || !is_hang(graph, all) || is_reported(inquiry, core))
        return;

    qsort(all->pdata + core->len, all->len - core->len, sizeof(void *), joiners_last);
    struct wh_finding *finding = wh_finding_add(inquiry, NULL);
    uint64_t at_ns = graph->moment->at_ns;
    const struct wh_open *closing = NULL; /* the wait that completed it */
    for (guint i = 0; i < all->len; i++) {
        const struct wh_node *node = all->pdata[i];
        if (i < core->len && node->actor)
            g_hash_table_add(inquiry->explained, (void *)node->actor);
        if (!node->wait)
            continue;
        add_waiter(inquiry, finding, graph, node->wait);
        if (!closing || (i < core->len && node->wait->start_ns > closing->start_ns))
            closing = node->wait;
        struct wh_party bystander = {node->actor, at_ns - node->wait->start_ns,
                                     .stack = node->wait->stack};
        if (i >= core->len)
            g_array_append_val(finding->victims.list, bystander);
    }
    if (closing)
        finding->worst = (struct wh_incident){
            closing->start_ns, at_ns - closing->start_ns, true,          closing->holder,
            closing->actor,    closing->holder_stack,     closing->stack};
    finding->harm_ns = (double)finding->cost_ns;
    finding->activity = root->gone ? WH_DOING_UNKNOWN : WH_DOING_WAIT;
    wh_describe_deadlock(finding, graph, core);
    if (was_cancelled(graph, core))
        wh_append(&finding->summary, " A timeout or a cancellation broke it later.");
    wh_cut_parties(&finding->victims);
    wh_cut_parties(&finding->culprits);
}

/* Follows dependencies to a cycle or a thread that is gone. NULL if it finds neither. */
static struct wh_node *find_root(struct wh_node *node, guint walk, guint first_walk,
                                 bool through_groups)
{
    while (node->stuck && !node->taken && (node->actor || through_groups)) {
        if (node->walk == walk || node->gone)
            return node;
        if (node->walk >= first_walk)
            break;
        node->walk = walk;
        node = node->dependencies->pdata[0];
    }
    return NULL;
}

static void search(struct wh_inquiry *inquiry, const struct wh_moment *moment)
{
    g_autoptr(wh_wait_graph) graph = wh_wait_graph_new(inquiry->process, moment);
    wh_link_dependencies(graph);
    guint walk = 0;
    /* Plain cycles first: a pool whose worker is caught in one is its victim, not its cause. */
    for (int through_groups = 0; through_groups <= 1; through_groups++) {
        guint first_walk = walk + 1;
        for (guint i = 0; i < graph->nodes->len; i++) {
            struct wh_node *node = graph->nodes->pdata[i];
            struct wh_node *root =
                node->wait ? find_root(node, ++walk, first_walk, through_groups) : NULL;
            if (root)
                report(inquiry, graph, root);
        }
    }
}

static void find(struct wh_inquiry *inquiry)
{
    const GPtrArray *moments = inquiry->process->moments;
    for (guint i = moments->len; i > 0; i--)
        search(inquiry, moments->pdata[i - 1]);
}

const struct wh_rule wh_deadlock_rule = {"deadlock", WH_TIER_HANG, .in_process = find};

#include "analysis/findings/wait_graph.h"

struct wh_node *wh_node_add(struct wh_wait_graph *graph)
{
    struct wh_node *node = g_new0(struct wh_node, 1);
    node->dependencies = g_ptr_array_new();
    node->waiters = g_ptr_array_new();
    g_ptr_array_add(graph->nodes, node);
    return node;
}

static void free_node(void *element)
{
    struct wh_node *node = element;
    WH_UNREF(g_ptr_array, node->dependencies, node->waiters);
    g_free(node);
}

static bool is_gone(const struct wh_actor *actor, uint64_t at_ns)
{
    return actor->thread->inherited || (actor->ended && actor->end_ns < at_ns);
}

static bool runs_tasks(const struct wh_thread *thread, uint64_t at_ns)
{
    WH_EACH (const struct wh_role, role, thread->process->roles)
        if (role->actor.thread == thread && !is_gone(&role->actor, at_ns))
            return true;
    return false;
}

uint64_t wh_loop_idle_ns(const struct wh_wait_graph *graph, const struct wh_thread *thread)
{
    uint64_t idle_ns = 0;
    if (!runs_tasks(thread, graph->moment->at_ns))
        return 0;
    WH_EACH_IN (const struct wh_open_syscall, call, graph->moment->syscalls) {
        const struct wh_syscall *syscall = call->syscall;
        if (call->actor != &thread->actor)
            continue;
        /* It has no timer, and watches only the descriptor by which it is woken. */
        if (!syscall->untimed || syscall->subjects != 1 || syscall->subject != WH_ON_SOCKET_PAIR)
            return 0;
        idle_ns = call->duration_ns;
    }
    return idle_ns;
}

struct wh_node *wh_node_of(struct wh_wait_graph *graph, const struct wh_actor *actor)
{
    struct wh_node *node = g_hash_table_lookup(graph->by_actor, actor);
    if (!node) {
        node = wh_node_add(graph);
        node->actor = actor;
        /* One that ended before the recording has no figures. */
        node->gone = !actor->measured || is_gone(actor, graph->moment->at_ns);
        g_hash_table_insert(graph->by_actor, (void *)actor, node);
    }
    return node;
}

static void read_moment(struct wh_wait_graph *graph)
{
    const struct wh_moment *moment = graph->moment;
    WH_EACH_IN (struct wh_open, hold, moment->holds) {
        /* A Condition's borrowers do not hold its lock. */
        if (hold->loan && hold->resource->category == WH_CATEGORY_LOCK)
            continue;
        void *instance = GUINT_TO_POINTER(hold->instance);
        if (!g_hash_table_contains(graph->holds, instance))
            g_hash_table_insert(graph->holds, instance, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(graph->holds, instance), hold);
    }
    WH_EACH_IN (const struct wh_open, wait, moment->waits) {
        bool for_gil = wait->resource->category == WH_CATEGORY_GIL;
        /* Threads are read one by one: only what two keyframes show was surely so at one time. */
        if (wait->keyframes < 2 || wait->duration_ns < WH_LEAST_NS || (wait->timed && !for_gil))
            continue;
        struct wh_node *node = wh_node_of(graph, wait->actor);
        node->gone = false;
        if (!node->wait || for_gil)
            node->wait = wait;
    }

    graph->standstill =
        !graph->process->missed[WH_LIMIT_THREADS] && !graph->process->missed[WH_LIMIT_TASKS];
    for (guint i = 0; graph->standstill && i < graph->process->threads->len; i++) {
        const struct wh_thread *thread = graph->process->threads->pdata[i];
        if (thread->start_ns <= moment->at_ns && !is_gone(&thread->actor, moment->at_ns))
            graph->standstill = wh_node_of(graph, &thread->actor)->wait || thread->native ||
                                thread->in_harness || wh_loop_idle_ns(graph, thread) >= WH_SPIKE_NS;
    }
}

struct wh_wait_graph *wh_wait_graph_new(const struct wh_process *process,
                                        const struct wh_moment *moment)
{
    struct wh_wait_graph *graph = g_new0(struct wh_wait_graph, 1);
    graph->process = process;
    graph->moment = moment;
    graph->nodes = g_ptr_array_new_with_free_func(free_node);
    graph->by_actor = g_hash_table_new(NULL, NULL);
    graph->holds = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);

    read_moment(graph);
    return graph;
}

void wh_wait_graph_free(struct wh_wait_graph *graph)
{
    g_ptr_array_unref(graph->nodes);
    WH_UNREF(g_hash_table, graph->by_actor, graph->holds);
    g_free(graph);
}

bool wh_was_interrupted(const struct wh_node *node, uint64_t at_ns)
{
    const GArray *waits = node->wait ? node->wait->resource->worst_waits : NULL;
    for (guint i = 0; waits && i < waits->len; i++) {
        const struct wh_example *wait = &g_array_index(waits, struct wh_example, i);
        if (wait->gave_up && wait->actor == node->actor && wait->start_ns <= at_ns &&
            wait->start_ns + wait->duration_ns > node->wait->start_ns)
            return true;
    }
    return false;
}

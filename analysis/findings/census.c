#include "analysis/findings/census.h"

#include <string.h>

static bool is_innermost_in(const struct wh_stack *stack, const char *part_of_path)
{
    return stack && strstr(stack->function->file, part_of_path);
}

bool wh_needs_own_thread(const struct wh_open *wait)
{
    const struct wh_resource *resource = wait->resource;
    if (wh_has(resource, WH_CROSSES_PROCESSES) || wh_has(resource, WH_IS_NATIVE) ||
        resource->category == WH_CATEGORY_GIL || is_innermost_in(wait->stack, "/multiprocessing/"))
        return false;
    return !wh_has_slots(resource) || wh_has(resource, WH_SUSPENDS) ||
           is_innermost_in(wait->stack, "/threading.py");
}

const struct wh_open_syscall *wh_closed_call(const struct wh_census *census,
                                             const struct wh_actor *actor)
{
    const struct wh_open_syscall *call = g_hash_table_lookup(census->syscalls, actor);
    return call && call->syscall->subject == WH_ON_CLOSED && call->syscall->untimed ? call : NULL;
}

/* A library's own threads, as for BLAS, sleep like this until they are given work. */
static bool is_parked(const struct wh_census *census, const struct wh_node *node)
{
    const struct wh_open_syscall *call = g_hash_table_lookup(census->syscalls, node->actor);
    return node->actor->thread->native &&
           (node->wait ||
            (call && call->syscall->subject == WH_ON_FUTEX && call->syscall->untimed));
}

bool wh_is_stuck(const struct wh_census *census, const struct wh_node *node)
{
    return (node->wait && wh_needs_own_thread(node->wait)) || is_parked(census, node) ||
           wh_closed_call(census, node->actor);
}

static void look_at_threads(struct wh_census *census)
{
    const struct wh_moment *moment = census->graph->moment;
    WH_EACH_IN (struct wh_open_syscall, call, moment->syscalls)
        if (!call->index || call->syscall->subject == WH_ON_CLOSED)
            g_hash_table_insert(census->syscalls, call->actor, call);
    census->some_run = census->some_listen = census->graph->process->missed[WH_LIMIT_THREADS];
    census->still_ns = UINT64_MAX;
    WH_EACH (const struct wh_thread, thread, census->graph->process->threads) {
        const struct wh_node *node = wh_node_of(census->graph, &thread->actor);
        census->some_died |= node->gone && thread->exception;
        if (node->gone || thread->in_harness || thread->start_ns > moment->at_ns)
            continue;
        census->python_threads += !thread->native || wh_is_main(&thread->actor);
        uint64_t idle_ns = wh_loop_idle_ns(census->graph, thread);
        if (idle_ns || wh_is_stuck(census, node)) {
            census->still_ns =
                MIN(census->still_ns, node->wait ? node->wait->duration_ns : idle_ns ?: UINT64_MAX);
            continue;
        }
        const struct wh_open_syscall *call = g_hash_table_lookup(census->syscalls, node->actor);
        census->some_run = true;
        census->some_listen |= node->wait || (call && call->syscall->activity != WH_DOING_SLEEP);
        census->youngest_ns = MAX(census->youngest_ns, thread->start_ns);
    }
    WH_EACH (const struct wh_role, role, census->graph->process->roles)
        if (!role->actor.ended && role->tasks == 1)
            census->youngest_ns = MAX(census->youngest_ns, role->actor.start_ns);
}

struct wh_census *wh_census_new(const struct wh_process *process, const struct wh_moment *moment,
                                const struct wh_habits *habits)
{
    struct wh_census census = {wh_wait_graph_new(process, moment), habits,
                               .syscalls = g_hash_table_new(NULL, NULL)};
    look_at_threads(&census);
    return g_memdup2(&census, sizeof census);
}

void wh_census_free(struct wh_census *census)
{
    wh_wait_graph_free(census->graph);
    g_hash_table_unref(census->syscalls);
    g_free(census);
}

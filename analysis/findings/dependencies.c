#include "analysis/findings/dependencies.h"

#include "analysis/model/native.h"
#include "analysis/model/shared.h"

static void link_nodes(struct wh_node *waiter, struct wh_node *dependency)
{
    g_ptr_array_add(waiter->dependencies, dependency);
    g_ptr_array_add(dependency->waiters, waiter);
}

static const GPtrArray *holds_behind(const struct wh_wait_graph *graph, const struct wh_open *wait)
{
    uint32_t instance = wh_is_result(wait->resource) ? wait->executor : wait->instance;
    return g_hash_table_lookup(graph->holds, GUINT_TO_POINTER(instance));
}

const struct wh_open *wh_hold_behind(const struct wh_wait_graph *graph, const struct wh_open *wait,
                                     const struct wh_actor *actor)
{
    const GPtrArray *holds = holds_behind(graph, wait);
    for (guint i = 0; holds && i < holds->len; i++) {
        const struct wh_open *hold = holds->pdata[i];
        if (hold->actor == actor &&
            (hold->resource == wait->resource || wh_has(hold->resource, WH_HAS_WORKERS)))
            return hold;
    }
    return NULL;
}

/* Any thread may release a Lock, so to wait on one's own can be a way to sleep until woken. */
static bool awaits_signal(const struct wh_wait_graph *graph, const struct wh_open *wait)
{
    const struct wh_resource *lock = wait->resource;
    if (!wh_has(lock, WH_ANYONE_RELEASES))
        return false;
    if (wait->holder->thread->inherited || wait->holder_in_with)
        return false;
    if (wh_is_signal(lock))
        return true;
    /* No release is seen from outside, so there a signal that has come looks like a lock in use. */
    bool is_in_use =
        !graph->process->from_outside && lock->total[WH_OP_ACQUIRE].acquisitions > lock->instances;
    if (wait->holder != wait->actor || graph->standstill || is_in_use)
        return false;
    /* It is re-entry if the line that took the lock runs again, or its function led to the wait. */
    if (wait->stack && wh_line_equal(wait->stack, wait->holder_stack))
        return false;
    for (const struct wh_stack *frame = wait->stack; frame && wait->holder_stack;
         frame = frame->caller)
        if (frame != wait->stack && frame->function == wait->holder_stack->function)
            return false;
    return true;
}

static guint group_hash(gconstpointer open)
{
    const struct wh_open *wait = open;
    return wait->executor ? wait->executor : wait->instance;
}

static gboolean same_group(gconstpointer open, gconstpointer other)
{
    const struct wh_open *a = open, *b = other;
    if (a->executor || b->executor)
        return a->executor == b->executor;
    return a->resource == b->resource && a->instance == b->instance && a->op == b->op;
}

static void link_consumers(struct wh_wait_graph *graph, struct wh_node *group,
                           const struct wh_resource *queue)
{
    WH_EACH (const struct wh_usage, usage, queue->usages) {
        if (usage->op == WH_OP_GET && usage->actor && (usage->acquisitions || usage->contentions))
            link_nodes(group, wh_node_of(graph, usage->actor));
    }
}

static void link_borrowers(struct wh_wait_graph *graph, struct wh_node *group,
                           const struct wh_open *wait)
{
    const GPtrArray *loans = holds_behind(graph, wait);
    for (guint i = 0; loans && i < loans->len; i++) {
        const struct wh_open *loan = loans->pdata[i];
        bool spare_worker = wh_has(loan->resource, WH_HAS_WORKERS) &&
                            loans->len < loan->resource->capacity && !graph->standstill;
        if (loan->loan && !spare_worker)
            link_nodes(group, wh_node_of(graph, loan->actor));
    }
}

static void link_group(struct wh_wait_graph *graph, GHashTable *groups, struct wh_node *node)
{
    const struct wh_open *wait = node->wait;
    const struct wh_resource *resource = wait->resource;
    struct wh_node *group = g_hash_table_lookup(groups, wait);
    if (!group) {
        group = wh_node_add(graph);
        g_hash_table_insert(groups, (void *)wait, group);
        bool own_queue = wh_has(resource, WH_HAS_DEPTH) && !wh_has(resource, WH_HAS_WORKERS);
        bool all_lent = wh_has_slots(resource) && resource->capacity &&
                        resource->total[WH_OP_ACQUIRE].acquisitions <= resource->capacity;
        if (own_queue && (wait->op == WH_OP_PUT || wait->op == WH_OP_JOIN) && graph->standstill)
            link_consumers(graph, group, resource);
        else if (wait->executor || (wait->op != WH_OP_PUT && wh_lends(resource)) ||
                 (all_lent && graph->standstill))
            link_borrowers(graph, group, wait);
    }
    if (group->dependencies->len)
        link_nodes(node, group);
}

/* A writer waits for every reader, so one reader that is itself waiting is enough to follow. */
static void link_reader(struct wh_wait_graph *graph, struct wh_node *node)
{
    const GPtrArray *holds = holds_behind(graph, node->wait);
    for (guint i = 0; holds && i < holds->len && !node->dependencies->len; i++) {
        const struct wh_open *hold = holds->pdata[i];
        struct wh_node *reader = wh_node_of(graph, hold->actor);
        if (hold->resource == node->wait->resource && reader->wait)
            link_nodes(node, reader);
    }
}

/* Its holder is known only if that has come back for it, from a finalizer or a signal handler. */
static void link_inner_lock(struct wh_wait_graph *graph, struct wh_node *node)
{
    if (wh_reentered_call(node->wait)) {
        link_nodes(node, node);
        return;
    }
    for (guint i = 0; node->wait->resource->instances == 1 && i < graph->nodes->len; i++) {
        struct wh_node *other = graph->nodes->pdata[i];
        if (other->wait && other->wait->resource == node->wait->resource &&
            wh_reentered_call(other->wait)) {
            link_nodes(node, other);
            return;
        }
    }
}

/* What this process knows of who has an object is not all, if others have that object too. */
static bool is_for_others_to_end(const struct wh_open *wait)
{
    const struct wh_shared *shared = wh_shared_of(wait->resource->process, wait->instance);
    return shared && shared->copies->len > 1 &&
           (shared->is_signal || !wait->holder || wait->holder->thread->inherited);
}

static void link_wait(struct wh_wait_graph *graph, GHashTable *groups, struct wh_node *node)
{
    const struct wh_open *wait = node->wait;
    if (is_for_others_to_end(wait))
        return;
    if (wh_awaits_inner_lock(wait->resource, wait->stack)) {
        link_inner_lock(graph, node);
    } else if (wait->holder &&
               (wh_awaits_lock(wait) || wait->resource->category != WH_CATEGORY_LOCK)) {
        struct wh_node *holder = wh_node_of(graph, wait->holder);
        /* The end of a thread leaves its locks held, but frees whoever waits for it. */
        bool freed = holder->gone && wait->resource->category != WH_CATEGORY_LOCK;
        /* Any thread that is left may close the file. */
        freed |=
            holder->gone && wh_has(wait->resource, WH_BELONGS_TO_PROCESS) && !graph->standstill;
        if (!freed && !awaits_signal(graph, wait))
            link_nodes(node, holder);
    } else if (wh_has(wait->resource, WH_HAS_READERS)) {
        link_reader(graph, node);
    } else if (wait->resource->category != WH_CATEGORY_LOCK) {
        link_group(graph, groups, node);
    }
}

/* The waiter behind `node` that `node` can be presumed to wait for in turn, or NULL. */
static struct wh_node *presumed_dependency(const struct wh_node *node)
{
    WH_EACH (struct wh_node, waiter, node->waiters) {
        /* No trace tells who would set an Event, but one that needs the waiter's lock cannot. */
        if (waiter->wait && wh_awaits_lock(waiter->wait))
            return waiter;
        /* A queue that is joined while its consumers are idle has lost a task_done(). */
        struct wh_node *joiner =
            !waiter->actor && waiter->waiters->len ? waiter->waiters->pdata[0] : NULL;
        if (joiner && joiner->wait->op == WH_OP_JOIN && node->wait->op == WH_OP_GET &&
            joiner->wait->instance == node->wait->instance)
            return joiner;
    }
    return NULL;
}

static bool passes_through(const struct wh_stack *stack, const char *library)
{
    while (stack && stack->function->library != library)
        stack = stack->caller;
    return stack != NULL;
}

/* Whether the other has been seen, where it waits, within a library that this stack ends in. */
static bool shares_library(const struct wh_stack *stack, const struct wh_open *other)
{
    const GPtrArray *samples = wh_native_samples(other->actor, other->stack);
    for (; samples && wh_is_c_frame(stack); stack = stack->caller)
        WH_EACH (const struct wh_tally, sample, samples)
            if (wh_is_in_library(&(struct wh_stack){.function = stack->function}) &&
                passes_through(sample->stack, stack->function->library))
                return true;
    return false;
}

/* A library's own thread counts as still for Python's locks, but may well end a native wait. */
static bool may_library_run(const struct wh_wait_graph *graph)
{
    WH_EACH (const struct wh_node, node, graph->nodes)
        if (node->actor && !node->wait && !node->gone)
            return true;
    return false;
}

/* It sleeps in native code with the GIL, which another thread needs to come out of that code. */
static struct wh_node *presumed_behind_gil(const struct wh_wait_graph *graph,
                                           const struct wh_node *node)
{
    const struct wh_resource *resource = node->wait->resource;
    if (!wh_has(resource, WH_IS_NATIVE) || wh_has(resource, WH_IS_HELD) || may_library_run(graph))
        return NULL;
    const GPtrArray *own = wh_native_samples(node->actor, node->wait->stack);
    WH_EACH (struct wh_node, waiter, node->waiters) {
        if (!waiter->wait || !wh_is_gil(waiter->wait->resource))
            continue;
        for (guint i = 0; own && i < own->len; i++)
            if (shares_library(((const struct wh_tally *)own->pdata[i])->stack, waiter->wait))
                return waiter;
    }
    return NULL;
}

/* Only when no thread can run: until then any of them might end such a wait. */
static void presume_dependencies(struct wh_wait_graph *graph)
{
    WH_EACH (struct wh_node, node, graph->nodes) {
        if (!node->wait || node->dependencies->len)
            continue;
        struct wh_node *dependency = (wh_awaits_lock(node->wait) ? NULL : presumed_dependency(node))
                                         ?: presumed_behind_gil(graph, node);
        if (dependency) {
            node->presumed = true;
            link_nodes(node, dependency);
        }
    }
}

/* All are stuck but those that can run or be woken by anyone, and those whom these can wake. */
static void mark_stuck(struct wh_wait_graph *graph)
{
    g_autoptr(GPtrArray) hopeful = g_ptr_array_new();
    WH_EACH (struct wh_node, node, graph->nodes) {
        node->stuck = node->gone || node->dependencies->len;
        if (!node->stuck)
            g_ptr_array_add(hopeful, node);
    }
    for (guint i = 0; i < hopeful->len; i++) {
        const struct wh_node *node = hopeful->pdata[i];
        WH_EACH (struct wh_node, waiter, node->waiters) {
            if (waiter->stuck)
                g_ptr_array_add(hopeful, waiter);
            waiter->stuck = false;
        }
    }
}

void wh_link_dependencies(struct wh_wait_graph *graph)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(group_hash, same_group);
    for (guint i = 0; i < graph->nodes->len; i++) {
        struct wh_node *node = graph->nodes->pdata[i];
        struct wh_node *thread = wh_is_task(node->actor) && !node->gone
                                     ? wh_node_of(graph, &node->actor->thread->actor)
                                     : NULL;
        node->needs_thread = thread && thread->wait;
        if (node->needs_thread)
            link_nodes(node, thread);
        else if (node->wait)
            link_wait(graph, groups, node);
    }
    if (graph->standstill)
        presume_dependencies(graph);
    mark_stuck(graph);
}

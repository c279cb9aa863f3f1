#include "analysis/findings/tree/links.h"

#include "analysis/findings/dependencies.h"
#include "analysis/model/shared.h"

/* A process that is not traced has been seen not to run for this long. */
static const uint64_t LEAST_STILL_NS = 250 * WH_MS;
/* The recorder's surveys can be this far apart. */
static const uint64_t STALE_NS = 5000 * WH_MS;

static struct wh_tree_node *node_of(const struct wh_tree *tree, const struct wh_actor *actor)
{
    return g_hash_table_lookup(tree->by_actor, actor);
}

static bool is_local(const struct wh_member *member, const struct wh_tree_node *node)
{
    return member->process->host == node->member->process->host;
}

static void add_rescuer(struct wh_tree_node *node, struct wh_member *member)
{
    if (!g_ptr_array_find(node->rescuers, member, NULL))
        g_ptr_array_add(node->rescuers, member);
}

/* A process whose descriptors are unknown may have any. */
static void link_channel(struct wh_tree *tree, struct wh_tree_node *node, uint32_t channel,
                         bool needs_reader)
{
    bool is_in_family = false;
    WH_EACH (struct wh_member, member, tree->members) {
        bool is_known = member->row && member->row->seen.has_ends;
        bool has_it = is_known && wh_has_pipe_end(member->row, channel, needs_reader);
        if (is_local(member, node) && (has_it || !is_known))
            add_rescuer(node, member);
        is_in_family |= has_it && is_local(member, node);
        node->is_open_ended |= member->survey && member->survey->is_cut;
    }
    node->is_open_ended |= !is_in_family || tree->is_cut;
    if (!node->channel) {
        node->channel = channel;
        node->need = needs_reader ? WH_NEEDS_ROOM : WH_NEEDS_DATA;
    }
}

/* Of several children any could end the wait. The youngest is the last of a pipeline. */
static void link_child(struct wh_tree *tree, struct wh_tree_node *node, uint32_t pid)
{
    node->need = WH_NEEDS_END;
    WH_EACH (struct wh_member, member, tree->members) {
        const struct wh_process *child = member->process;
        if (!is_local(member, node) ||
            (pid ? child->pid != pid : child->parent_pid != node->member->process->pid))
            continue;
        if (!pid)
            add_rescuer(node, member);
        if (!node->next || child->pid > node->next->member->process->pid)
            node->next = member->main;
    }
    node->is_open_ended = !node->next;
}

static void link_stand_in(struct wh_tree *tree, struct wh_tree_node *node)
{
    const struct wh_relative_event *seen = &node->member->row->seen;
    uint64_t seen_ns = node->member->survey->at_ns;
    if (seen->still_since_ns + LEAST_STILL_NS > seen_ns || seen_ns + STALE_NS < tree->at_ns)
        return;
    node->start_ns = seen->still_since_ns;
    node->duration_ns = MAX(seen_ns, tree->at_ns) - node->start_ns;
    if (seen->awaits_child)
        link_child(tree, node, seen->child);
    else if (seen->reading || seen->writing)
        link_channel(tree, node, seen->reading ?: seen->writing, seen->writing);
}

/* The child of a fork server is joined through a pipe, so only the call tells which it is. */
static uint32_t joined_pid(const struct wh_tree_node *node)
{
    if (!wh_library_frame(node->stack, "/multiprocessing/process.py", "join"))
        return 0;
    uint32_t pid = 0;
    WH_EACH_IN (const struct wh_process_call, call, node->member->process->process_calls)
        if (call->actor == node->actor && !call->signal &&
            call->at_ns <= node->start_ns + node->duration_ns)
            pid = call->target;
    return pid;
}

static void link_subject(struct wh_tree *tree, struct wh_tree_node *node,
                         const struct wh_syscall *call)
{
    bool moves_data = call->action == WH_TO_READ || call->action == WH_TO_WRITE;
    if (call->subject == WH_ON_CHILD)
        link_child(tree, node, (uint32_t)call->number);
    else if (call->subject == WH_ON_PIPE && moves_data)
        link_channel(tree, node, (uint32_t)call->number, call->action == WH_TO_WRITE);
    else if (call->subject == WH_ON_SOCKET_PAIR && call->peer && moves_data)
        link_channel(tree, node, call->peer, call->action == WH_TO_WRITE);
    else
        node->is_open_ended = true;
}

static void link_syscall(struct wh_tree *tree, struct wh_tree_node *node)
{
    uint32_t listed = 0, subjects = 0;
    WH_EACH_IN (const struct wh_open_syscall, open, node->member->own->moment->syscalls) {
        if (open->actor != node->actor || !open->syscall->untimed || open->start_ns > tree->at_ns)
            continue;
        node->start_ns = open->start_ns;
        node->duration_ns = open->duration_ns;
        node->stack = open->stack;
        uint32_t joined = joined_pid(node);
        if (joined) {
            link_child(tree, node, joined);
            return;
        }
        link_subject(tree, node, open->syscall);
        subjects = open->syscall->subjects;
        listed++;
    }
    /* A pool watches only its own workers, though one may not have told of its descriptors. */
    if (wh_library_frame(node->stack, "/concurrent/futures/process.py", "run") ||
        wh_library_frame(node->stack, "/multiprocessing/pool.py", "_handle_workers"))
        node->is_open_ended = tree->is_cut;
    if (listed == subjects)
        return;
    /* A pool watches a pipe for each of its workers, which can be more than the trace lists. */
    node->is_open_ended |= !wh_library_frame(node->stack, "/multiprocessing/connection.py", "wait");
    WH_EACH (struct wh_member, member, tree->members)
        add_rescuer(node, member);
}

static void link_shared(struct wh_tree *tree, struct wh_tree_node *node,
                        const struct wh_shared *shared)
{
    const struct wh_open *wait = node->wait;
    WH_EACH (struct wh_member, member, tree->members) {
        if (!member->own && !member->process->is_stand_in && is_local(member, node))
            add_rescuer(node, member);
        WH_EACH_IN (const struct wh_copy, copy, shared->copies) {
            if (copy->resource->process != member->process || !member->own)
                continue;
            add_rescuer(node, member);
            const GPtrArray *holds =
                g_hash_table_lookup(member->own->holds, GUINT_TO_POINTER(copy->instance));
            for (guint i = 0; holds && i < holds->len; i++) {
                const struct wh_open *hold = holds->pdata[i];
                if (!hold->actor->thread->inherited && hold->start_ns <= tree->at_ns &&
                    (!hold->loan || wait->op == WH_OP_ACQUIRE) &&
                    (!node->held || hold->start_ns > node->held->start_ns))
                    node->held = hold;
            }
        }
    }
    node->next = node->held && !shared->is_signal ? node_of(tree, node->held->actor) : NULL;
    if (node->next && !node->held->loan) {
        node->need = WH_NEEDS_LOCK;
        g_ptr_array_set_size(node->rescuers, 0);
        return;
    }
    if (wait->op == WH_OP_PUT && !wh_awaits_inner_lock(wait->resource, wait->stack))
        node->need = WH_NEEDS_ROOM;
    /* One that was spawned or sampled is known to have the object only once it has used it. */
    WH_EACH (struct wh_member, member, tree->members)
        if ((*member->process->name || member->process->from_outside) && is_local(member, node))
            add_rescuer(node, member);
    node->is_open_ended = shared->is_cut || tree->is_cut;
}

/* A ProcessPoolExecutor's thread marks each future as running, and leaves the task to a worker. */
static bool only_relays(const struct wh_member *member, const struct wh_actor *actor)
{
    WH_EACH_IN (const struct wh_open_syscall, open, member->own->moment->syscalls)
        if (open->actor == actor)
            return wh_library_frame(open->stack, "/concurrent/futures/process.py", "run");
    return false;
}

static void link_wait(struct wh_tree *tree, struct wh_tree_node *node, const struct wh_node *own)
{
    const struct wh_open *wait = node->wait = own->wait;
    node->need = WH_NEEDS_OTHER;
    node->start_ns = wait->start_ns;
    node->duration_ns = wait->duration_ns;
    node->stack = wait->stack;
    const struct wh_shared *shared = wh_shared_of(node->member->process, wait->instance);
    const struct wh_node *awaited =
        own->dependencies->len == 1 && !own->presumed ? own->dependencies->pdata[0] : NULL;
    if (awaited && wh_is_result(wait->resource) && only_relays(node->member, awaited->actor))
        awaited = NULL;
    if (shared) {
        link_shared(tree, node, shared);
    } else if (awaited && awaited->actor && (node->next = node_of(tree, awaited->actor))) {
        node->held = wh_hold_behind(node->member->own, wait, awaited->actor);
        node->need = wh_awaits_lock(wait) ? WH_NEEDS_LOCK : WH_NEEDS_OTHER;
    } else {
        add_rescuer(node, node->member);
        node->is_open_ended =
            wh_has(wait->resource, WH_CROSSES_PROCESSES) || wh_has(wait->resource, WH_IS_NATIVE);
    }
}

void wh_link_in_tree(struct wh_tree *tree, struct wh_tree_node *node)
{
    const struct wh_node *own =
        node->member->own ? wh_node_of(node->member->own, node->actor) : NULL;
    if (!own)
        link_stand_in(tree, node);
    else if (!own->wait)
        link_syscall(tree, node);
    else if (own->wait->start_ns <= tree->at_ns)
        link_wait(tree, node, own);
}

/* Python's exit waits for every thread that is no daemon, so one that waits is enough to follow. */
void wh_link_exit(struct wh_tree *tree, struct wh_tree_node *node)
{
    if (node->next || !node->wait || !wh_joins_at_exit(node->wait))
        return;
    WH_EACH (struct wh_tree_node, other, tree->nodes) {
        if (other->member == node->member && other != node && other->need &&
            !other->actor->thread->daemon) {
            node->next = other;
            g_ptr_array_set_size(node->rescuers, 0);
            return;
        }
    }
}

#include "analysis/findings/tree/graph.h"

#include "analysis/findings/dependencies.h"
#include "analysis/findings/tree/death.h"
#include "analysis/findings/tree/links.h"
#include "analysis/model/shared.h"

enum {
    MOST_INSTANTS = 16
};

/* Processes write their keyframes at different times, so the instant lies before all of those. */
static const uint64_t LEAD_NS = 250 * WH_MS;

static void free_member(void *element)
{
    g_clear_pointer(&((struct wh_member *)element)->own, wh_wait_graph_free);
    g_free(element);
}

static void free_node(void *element)
{
    g_ptr_array_unref(((struct wh_tree_node *)element)->rescuers);
    g_free(element);
}

/* NULL past the limit. */
static struct wh_member *add_member(struct wh_tree *tree, struct wh_member member)
{
    tree->is_cut |= tree->members->len == WH_MOST_JOINED;
    if (tree->is_cut)
        return NULL;
    g_ptr_array_add(tree->members, g_memdup2(&member, sizeof member));
    return tree->members->pdata[tree->members->len - 1];
}

static void add_node(struct wh_tree *tree, struct wh_member *member, const struct wh_thread *thread)
{
    struct wh_tree_node *node = g_new(struct wh_tree_node, 1);
    *node = (struct wh_tree_node){&thread->actor, member, .rescuers = g_ptr_array_new()};
    g_ptr_array_add(tree->nodes, node);
    g_hash_table_insert(tree->by_actor, (void *)node->actor, node);
    if (thread->tid == member->process->pid)
        member->main = node;
}

static void add_traced(struct wh_tree *tree, const struct wh_process *process)
{
    const struct wh_moment *moment = NULL;
    WH_EACH (const struct wh_moment, kept, process->moments)
        if (!moment && kept->at_ns >= tree->at_ns)
            moment = kept;
    if (!moment && process->ending == WH_ENDING_EXEC)
        return; /* what it became is another process, or a survey's to tell of */
    enum wh_fate fate = moment ? WH_LIVES : wh_death_of(process).fate;
    if (fate == WH_EXITED || fate == WH_DIED || process->start_ns > tree->at_ns + LEAD_NS)
        return;
    struct wh_member *member = add_member(
        tree,
        (struct wh_member){process, .is_opaque = !moment || process->missed[WH_LIMIT_THREADS]});
    if (!member || !moment)
        return;
    member->survey = moment->survey;
    member->row = wh_relative_of(moment->survey, process->pid);
    member->own = wh_wait_graph_new(process, moment);
    wh_link_dependencies(member->own);
    /* A native thread is taken to work only for Python's, as within one process. */
    WH_EACH (const struct wh_thread, thread, process->threads)
        if (thread->start_ns <= moment->at_ns &&
            (!thread->ended || thread->end_ns >= tree->at_ns) &&
            (!thread->native || thread->tid == process->pid))
            add_node(tree, member, thread);
}

static bool has_member(const struct wh_tree *tree, const char *host, uint32_t pid)
{
    WH_EACH (const struct wh_member, member, tree->members)
        if (member->process->pid == pid && member->process->host == host)
            return true;
    return false;
}

static void add_untraced(struct wh_tree *tree, const struct wh_member *surveyor)
{
    WH_EACH_IN (const struct wh_relative, relative, surveyor->survey->relatives) {
        if (!relative->stand_in ||
            has_member(tree, surveyor->process->host, relative->seen.relative))
            continue;
        struct wh_member *member = add_member(
            tree, (struct wh_member){relative->stand_in->process, .survey = surveyor->survey,
                                     .row = relative, .is_opaque = relative->seen.threads > 1});
        if (member)
            add_node(tree, member, relative->stand_in);
    }
}

static bool uses_what_is_shared(const struct wh_actor *actor)
{
    WH_EACH (const struct wh_resource, resource, actor->thread->process->resources)
        for (guint i = 0; resource->whole && i < resource->usages->len; i++)
            if (((const struct wh_usage *)resource->usages->pdata[i])->actor == actor)
                return true;
    return false;
}

static bool may_be_woken(const struct wh_tree_node *node)
{
    if (!node->need || node->is_open_ended || (node->next && !node->next->stuck))
        return true;
    WH_EACH (const struct wh_member, rescuer, node->rescuers)
        if (rescuer->can_act)
            return true;
    return false;
}

void wh_mark_stuck(struct wh_tree *tree, bool lenient)
{
    WH_EACH (struct wh_member, member, tree->members)
        member->can_act = member->is_opaque;
    WH_EACH (struct wh_tree_node, node, tree->nodes)
        node->stuck = true;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        WH_EACH (struct wh_tree_node, node, tree->nodes) {
            if (!node->stuck || !may_be_woken(node))
                continue;
            node->stuck = false;
            has_changed = true;
            node->member->can_act |=
                !wh_serves_multiprocessing(node->stack) &&
                (!lenient || node == node->member->main || uses_what_is_shared(node->actor));
        }
    }
}

static void visit_at(struct wh_inquiry *inquiry, const struct wh_recording *recording,
                     uint64_t at_ns, void (*visit)(struct wh_inquiry *, struct wh_tree *))
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(free_member);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
    g_autoptr(GHashTable) by_actor = g_hash_table_new(NULL, NULL);
    struct wh_tree tree = {at_ns, members, nodes, .by_actor = by_actor};
    WH_EACH (const struct wh_process, process, recording->processes)
        add_traced(&tree, process);
    for (guint i = members->len; i-- > 0;)
        if (((struct wh_member *)members->pdata[i])->survey)
            add_untraced(&tree, members->pdata[i]);
    WH_EACH (struct wh_tree_node, node, nodes)
        wh_link_in_tree(&tree, node);
    WH_EACH (struct wh_tree_node, node, nodes)
        wh_link_exit(&tree, node);
    wh_mark_stuck(&tree, false);
    visit(inquiry, &tree);
}

static int latest_first(const void *a, const void *b)
{
    return WH_COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

void wh_each_tree(struct wh_inquiry *inquiry, const struct wh_recording *recording,
                  void (*visit)(struct wh_inquiry *inquiry, struct wh_tree *tree))
{
    /* A process takes surveys once it has stood in a wait that another could end. */
    g_autoptr(GArray) instants = WH_ARRAY_OF(uint64_t);
    WH_EACH (const struct wh_process, process, recording->processes)
        WH_EACH (const struct wh_moment, moment, process->moments)
            if (moment->survey && moment->at_ns > LEAD_NS)
                g_array_append_val(instants, moment->at_ns);
    g_array_sort(instants, latest_first);
    uint64_t before_ns = UINT64_MAX;
    int left = MOST_INSTANTS;
    WH_EACH_IN (const uint64_t, at_ns, instants) {
        if (*at_ns + LEAD_NS / 2 < before_ns && left-- > 0) {
            before_ns = *at_ns;
            visit_at(inquiry, recording, *at_ns - LEAD_NS, visit);
        }
    }
}

bool wh_can_rescue(const struct wh_member *member, const struct wh_tree_node *node)
{
    if (!g_ptr_array_find(node->rescuers, member, NULL))
        return false;
    return !node->channel || (member->row && wh_has_pipe_end(member->row, node->channel,
                                                             node->need == WH_NEEDS_ROOM));
}

GPtrArray *wh_chain_from(const struct wh_tree_node *node)
{
    GPtrArray *chain = g_ptr_array_new();
    for (; node && !g_ptr_array_find(chain, node, NULL); node = node->next)
        g_ptr_array_add(chain, (void *)node);
    return chain;
}

bool wh_leads_to(const struct wh_tree_node *from, const struct wh_tree_node *to)
{
    g_autoptr(GPtrArray) chain = wh_chain_from(from);
    return g_ptr_array_find(chain, to, NULL);
}

const struct wh_open *wh_queue_in_hand(const struct wh_tree_node *node)
{
    if (!node->member->own || !node->channel)
        return NULL;
    WH_EACH_IN (const struct wh_open, hold, node->member->own->moment->holds)
        if (hold->actor == node->actor && !hold->loan && wh_has(hold->resource, WH_IS_COMPOUND))
            return hold;
    return NULL;
}

bool wh_awaits_shared_signal(const struct wh_tree_node *node)
{
    return node->wait && node->wait->op == WH_OP_WAIT &&
           wh_library_frame(node->stack, "/multiprocessing/synchronize.py", "wait");
}

bool wh_is_at_end(const struct wh_member *member)
{
    return !member->own || member->own->moment == wh_final_moment(member->process);
}

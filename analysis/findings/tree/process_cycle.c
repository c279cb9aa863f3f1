/*
 * deadlock: processes wait for one another, through locks, joins, queues and pipes. It is a hang
 * where a pipe stays full, though some thread that might yet read it still runs.
 */
#include "analysis/findings/tree/bystanders.h"
#include "analysis/findings/tree/death.h"
#include "analysis/findings/tree/story.h"

static const uint64_t LEAST_UNREAD_NS = 1000 * WH_MS;

static bool is_explained(const struct wh_inquiry *inquiry, const GPtrArray *nodes)
{
    WH_EACH (const struct wh_tree_node, node, nodes)
        if (g_hash_table_contains(inquiry->explained, node->actor))
            return true;
    return false;
}

static void report(struct wh_inquiry *inquiry, const struct wh_tree *tree, const GPtrArray *ring,
                   bool is_proven)
{
    struct wh_finding *finding = wh_finding_add_stuck(inquiry, tree, ring);
    if (!is_proven)
        finding->kind = "hang";
    wh_describe_ring(finding, ring, is_proven);
}

static bool spans_processes(const GPtrArray *ring)
{
    WH_EACH (const struct wh_tree_node, node, ring)
        if (node->member != ((const struct wh_tree_node *)ring->pdata[0])->member)
            return true;
    return false;
}

/* A reader that is only slow has been seen to read before. */
static bool has_other_reader(const struct wh_member *member, const struct wh_tree_node *writer,
                             const GPtrArray *ring)
{
    g_autoptr(GHashTable) readers = g_hash_table_new(NULL, NULL);
    const struct wh_open *queue = writer->wait ?: wh_queue_in_hand(writer);
    if (queue) {
        WH_EACH (const struct wh_usage, usage, wh_whole_of(queue->resource)->usages)
            if (usage->op == WH_OP_GET && usage->actor->thread->process == member->process)
                g_hash_table_add(readers, usage->actor);
    } else if (member->process->is_stand_in) {
        return member != writer->member && member->main && member->main->need != WH_NEEDS_END;
    } else {
        WH_EACH_IN (const struct wh_syscall_tally, tally, member->process->syscall_tallies)
            if (tally->syscall->subject == WH_ON_PIPE && tally->syscall->action == WH_TO_READ &&
                tally->actor->thread->start_ns + WH_SPIKE_NS >= writer->member->process->start_ns)
                g_hash_table_add(readers, tally->actor);
    }
    WH_EACH (const struct wh_tree_node, node, ring)
        g_hash_table_remove(readers, node->actor);
    WH_EACH_VALUE (const struct wh_actor, reader, readers)
        if (!reader->thread->ended)
            return true;
    return false;
}

/* The pipe has been full for long, and for most of the wait: so nobody is working it off. */
static bool stays_unread(const GPtrArray *ring)
{
    const struct wh_tree_node *first = ring->pdata[0], *last = ring->pdata[ring->len - 1];
    if (last->need != WH_NEEDS_ROOM || last->duration_ns < LEAST_UNREAD_NS ||
        2 * last->duration_ns < first->duration_ns || !wh_is_at_end(first->member) ||
        !wh_is_at_end(last->member) || last->member->is_opaque)
        return false;
    WH_EACH (const struct wh_member, rescuer, last->rescuers)
        if (has_other_reader(rescuer, last, ring))
            return false;
    return true;
}

/* A queue's own lock is awaited by idle workers, who wait for nothing that they asked for. */
static bool awaits_work(const struct wh_tree_node *node)
{
    return node->need == WH_NEEDS_END ||
           (node->need == WH_NEEDS_LOCK && !wh_has(node->wait->resource, WH_IS_COMPOUND));
}

/* Whether the last, which waits for no one actor, can be taken to wait for the first. */
static bool closes_ring(const struct wh_tree_node *first, const struct wh_tree_node *last)
{
    /* A survey from before the wait may lack a child that would read. */
    if (first->need == WH_NEEDS_END &&
        (!first->member->survey || first->member->survey->listed_ns < first->start_ns))
        return false;
    switch (last->need) {
    case WH_NEEDS_ROOM:
        return wh_can_rescue(first->member, last);
    case WH_NEEDS_DATA:
        /* Otherwise it is an idle helper, and a thread that only watches over it. */
        return wh_can_rescue(first->member, last) &&
               (first->need == WH_NEEDS_END ? wh_leads_to(first->member->main, first)
                                            : !wh_parent_of(last->member->process) ||
                                                  !wh_parent_of(first->member->process));
    default:
        return last->need && first->need == WH_NEEDS_LOCK;
    }
}

static void find_ring_from(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                           const struct wh_tree_node *first)
{
    g_autoptr(GPtrArray) ring = wh_chain_from(first);
    const struct wh_tree_node *last = ring->pdata[ring->len - 1];
    if (is_explained(inquiry, ring)) {
        g_hash_table_add(inquiry->explained, (void *)first->actor);
        return;
    }
    if (!first->member->own || !spans_processes(ring))
        return;
    if (last->next == first && first->stuck)
        report(inquiry, tree, ring, true);
    else if (!last->next && last->member != first->member && awaits_work(first) &&
             closes_ring(first, last) && (first->stuck || stays_unread(ring)))
        report(inquiry, tree, ring, first->stuck);
}

/* The writer, or one that waits for it, in a process that could end the node's wait. */
static const struct wh_tree_node *way_to(const struct wh_tree_node *writer,
                                         const struct wh_tree_node *node)
{
    if (wh_can_rescue(writer->member, node))
        return writer;
    WH_EACH (const struct wh_member, rescuer, node->rescuers)
        if (rescuer != node->member && wh_can_rescue(rescuer, node) &&
            wh_leads_to(rescuer->main, writer))
            return rescuer->main;
    return NULL;
}

/* Two processes each at a pipe, as when one of a child's outputs is read and the other fills. */
static void find_full_pipe_pair(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                                const struct wh_tree_node *writer)
{
    WH_EACH (const struct wh_tree_node, node, tree->nodes) {
        bool is_at_pipe = node->need == WH_NEEDS_ROOM || node->need == WH_NEEDS_DATA;
        if (!is_at_pipe || !node->member->own || node->member == writer->member ||
            (node->actor->thread->daemon && !wh_leads_to(node->member->main, node)) ||
            !wh_can_rescue(node->member, writer) || !way_to(writer, node))
            continue;
        g_autoptr(GPtrArray) ring = wh_chain_from(way_to(writer, node));
        g_ptr_array_insert(ring, 0, (void *)node);
        bool is_proven = node->stuck && writer->stuck;
        /* A traced writer has threads of its own that may yet answer. */
        if (!is_explained(inquiry, ring) &&
            (is_proven || (writer->member->process->is_stand_in && stays_unread(ring))))
            report(inquiry, tree, ring, is_proven);
    }
}

/* Only its own process could read it, as when it has put at its exit and its readers have gone. */
static void find_own_full_pipe(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                               const struct wh_tree_node *writer)
{
    if (!writer->stuck || !writer->channel || !writer->member->own || writer->rescuers->len != 1 ||
        !wh_can_rescue(writer->member, writer) || writer->duration_ns < LEAST_UNREAD_NS ||
        !wh_leads_to(writer->member->main, writer))
        return;
    g_autoptr(GPtrArray) ring = wh_chain_from(writer->member->main);
    if (!is_explained(inquiry, ring))
        report(inquiry, tree, ring, true);
}

/* A command waits for input, and the program that started it for that command's output. */
static void find_reader_pair(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                             const struct wh_tree_node *child)
{
    if (!child->stuck || child != child->member->main || *child->member->process->name ||
        child->duration_ns < LEAST_UNREAD_NS)
        return;
    WH_EACH (const struct wh_tree_node, node, tree->nodes) {
        if (node->need != WH_NEEDS_DATA || !node->stuck || !node->member->own ||
            node->member == child->member || node->duration_ns < LEAST_UNREAD_NS ||
            !wh_leads_to(node->member->main, node) || !wh_can_rescue(node->member, child) ||
            !way_to(child, node) ||
            node->member->process->parent_pid == child->member->process->pid)
            continue;
        g_autoptr(GPtrArray) ring = wh_chain_from(way_to(child, node));
        g_ptr_array_insert(ring, 0, (void *)node);
        if (!is_explained(inquiry, ring))
            report(inquiry, tree, ring, true);
    }
}

static guint chain_length(const struct wh_tree_node *node)
{
    g_autoptr(GPtrArray) chain = wh_chain_from(node);
    return chain->len;
}

struct chain_start {
    const struct wh_tree_node *node;
    guint length;
};

static int shortest_first(const void *first, const void *second)
{
    const struct chain_start *a = first, *b = second;
    return WH_COMPARE(a->length, b->length);
}

static void search(struct wh_inquiry *inquiry, struct wh_tree *tree)
{
    /* The shortest chain first, so that those behind it are bystanders. */
    g_autoptr(GArray) starts = WH_ARRAY_OF(struct chain_start);
    WH_EACH (const struct wh_tree_node, node, tree->nodes) {
        struct chain_start start = {node, node->next ? chain_length(node) : 0};
        if (node->next)
            g_array_append_val(starts, start);
    }
    g_array_sort(starts, shortest_first);
    WH_EACH_IN (const struct chain_start, start, starts)
        find_ring_from(inquiry, tree, start->node);
    for (guint i = tree->nodes->len; i-- > 0;)
        if (((const struct wh_tree_node *)tree->nodes->pdata[i])->need == WH_NEEDS_ROOM)
            find_full_pipe_pair(inquiry, tree, tree->nodes->pdata[i]);
    WH_EACH (const struct wh_tree_node, node, tree->nodes)
        if (node->need == WH_NEEDS_DATA)
            find_reader_pair(inquiry, tree, node);
        else if (node->need == WH_NEEDS_ROOM)
            find_own_full_pipe(inquiry, tree, node);
}

static void find(struct wh_inquiry *inquiry, const struct wh_recording *recording)
{
    wh_each_tree(inquiry, recording, search);
}

const struct wh_rule wh_process_cycle_rule = {"deadlock", WH_TIER_HANG, .in_recording = find};

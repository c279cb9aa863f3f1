#include "analysis/findings/tree/story.h"

#include "analysis/findings/edges.h"

#include <string.h>

static char *channel_in_words(const struct wh_tree_node *node)
{
    const struct wh_open *queue = wh_queue_in_hand(node);
    g_autofree char *name = queue ? wh_name_resource(queue->resource) : NULL;
    if (node->need == WH_NEEDS_ROOM)
        return name ? g_strdup_printf("is blocked writing to the full pipe of %s", name)
                    : g_strdup("is blocked writing to a full pipe");
    return name ? g_strdup_printf("waits for an item of %s", name)
                : g_strdup("waits to read from a pipe");
}

char *wh_need_in_words(const struct wh_tree_node *node)
{
    const struct wh_open *wait = node->wait;
    if (wh_library_frame(node->stack, "/multiprocessing/pool.py", "join"))
        return g_strdup("waits for a pool's tasks to end");
    if (node->next && (!wait || wh_take_op(wait->resource) == WH_OP_JOIN))
        return g_strdup_printf("waits for %s to end", node->next->actor->name);
    if (!wait)
        return channel_in_words(node);
    if (wh_awaits_shared_signal(node))
        return g_strdup("waits for another process to set, notify or arrive");
    if (wh_library_frame(node->stack, "/multiprocessing/pool.py", "wait") ||
        wh_library_frame(node->stack, "/multiprocessing/pool.py", "next"))
        return g_strdup("waits for the result of a task");
    g_autofree char *name = node->need == WH_NEEDS_LOCK ? wh_name_lock(wait->resource)
                                                        : wh_name_awaited(wait->resource, wait->op);
    return g_strconcat("waits for ", name, NULL);
}

static void add_edge(struct wh_finding *finding, const struct wh_tree_node *behind,
                     const struct wh_tree_node *node, const struct wh_tree_node *ahead)
{
    struct wh_edge edge = {node->actor, .wants = node->wait ? node->wait->resource : NULL,
                           .want_stack = node->stack, .from = ahead->actor,
                           .want_words = wh_need_in_words(node)};
    if (behind->next == node && behind->held) {
        g_autofree char *name = wh_name_lock(behind->held->resource);
        edge.holds = behind->held->resource;
        edge.hold_stack = behind->held->stack;
        edge.hold_words =
            g_strdup_printf("%s %s", behind->held->loan ? "has borrowed from" : "holds", name);
    }
    wh_add_edge(finding, edge, node->duration_ns);
}

static const char *advice_for(const struct wh_tree_node *first, const struct wh_tree_node *last,
                              bool only_locks)
{
    if (only_locks)
        return WH_ADVICE_ON_ORDER;
    if (last->next || first->need == WH_NEEDS_LOCK)
        return "Release the lock before waiting for another process's work: that process needs it.";
    if (last->need == WH_NEEDS_DATA && first->need == WH_NEEDS_DATA)
        return "Each waits for the other to write. Flush what was written, on both sides, and "
               "close a child's input once all is sent, as Popen.communicate() does.";
    if (last->need == WH_NEEDS_DATA)
        return "Tell it that no more will come before waiting for its end: put an item that says "
               "so for each reader, or close the pipe's writing end in every process that has it.";
    if (first->member == last->member && !wh_queue_in_hand(last))
        return "A pipe holds little, usually 64 KiB. Have another thread or process read it "
               "meanwhile.";
    if (first->member == last->member)
        return "A process cannot end until all that it has put has been read. Have it all read, or "
               "call cancel_join_thread() on the queue if it may be lost.";
    if (last->wait || wh_queue_in_hand(last))
        return "Get the items from the queue first, and wait for the process afterwards. It cannot "
               "end until all that it has put has been read.";
    return "A pipe holds little, usually 64 KiB. Read it while waiting, as Popen.communicate() "
           "does for all of a child's pipes at once, or send the output to a file.";
}

static void conclude(struct wh_finding *finding, const struct wh_tree_node *first,
                     const struct wh_tree_node *last, bool is_proven)
{
    const char *name = first->actor->name;
    if (last->next)
        wh_tell_none_can_go_on(finding);
    else if (last->need == WH_NEEDS_OTHER)
        wh_append(&finding->summary, ", and no thread that could end that wait can run.");
    else if (first->member == last->member)
        wh_append(&finding->summary, ", and no thread that could read that can run.");
    else if (is_proven)
        wh_append(&finding->summary,
                  ", which %s's process should %s. No thread that could do so can run.", name,
                  last->need == WH_NEEDS_ROOM ? "read"
                  : wh_queue_in_hand(last)    ? "put"
                                              : "write to");
    else
        wh_append(&finding->summary,
                  ", which %s's process should read. Other threads still run, but none has read it "
                  "for %s.",
                  name, wh_duration(last->duration_ns).text);
}

/* A queue's own thread does the writing, so the program's line is that of the put. */
static void add_putters(struct wh_finding *finding, const struct wh_tree_node *writer)
{
    const struct wh_open *queue = writer->need == WH_NEEDS_ROOM ? wh_queue_in_hand(writer) : NULL;
    for (guint i = 0; queue && i < queue->resource->usages->len; i++) {
        const struct wh_usage *usage = queue->resource->usages->pdata[i];
        struct wh_party putter = {usage->actor, writer->duration_ns, .stack = usage->stack};
        if (usage->stack)
            g_array_append_val(finding->victims.list, putter);
    }
    wh_cut_parties(&finding->victims);
}

/* Whoever waits with a lock in hand is more to blame than who wants that lock. */
static void put_last_first(GArray *array)
{
    size_t size = g_array_get_element_size(array), rest = size * (array->len - 1);
    g_autofree void *last = g_memdup2(array->data + rest, size);
    memmove(array->data + size, array->data, rest);
    memcpy(array->data, last, size);
}

void wh_describe_ring(struct wh_finding *finding, const GPtrArray *ring, bool is_proven)
{
    bool only_locks = true;
    const struct wh_tree_node *closing = ring->pdata[0]; /* the wait that completed it */
    for (guint i = 0; i < ring->len; i++) {
        const struct wh_tree_node *node = ring->pdata[i];
        add_edge(finding, ring->pdata[(i + ring->len - 1) % ring->len], node,
                 ring->pdata[(i + 1) % ring->len]);
        only_locks &= node->need == WH_NEEDS_LOCK;
        closing = node->start_ns > closing->start_ns ? node : closing;
    }
    const struct wh_tree_node *first = ring->pdata[0], *last = ring->pdata[ring->len - 1];
    wh_tell_edges(finding, true);
    conclude(finding, first, last, is_proven);
    add_putters(finding, last);
    finding->advice = g_strdup(advice_for(first, last, only_locks));
    finding->activity = WH_DOING_WAIT;
    finding->worst = (struct wh_incident){
        closing->start_ns, wh_minus(first->start_ns + first->duration_ns, closing->start_ns), true,
        .waiter = first->actor, .waiter_stack = first->stack};
    finding->worst.duration_ns = MIN(finding->worst.duration_ns, closing->duration_ns);
    if (first->need == WH_NEEDS_LOCK && !last->next) {
        put_last_first(finding->culprits.list);
        put_last_first(finding->edges);
    }
    wh_cut_parties(&finding->culprits);
}

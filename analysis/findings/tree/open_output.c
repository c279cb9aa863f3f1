/* hang: a command is over, but what it left running in the background keeps its output open. */
#include "analysis/findings/edges.h"
#include "analysis/findings/tree/bystanders.h"

static const uint64_t LEAST_WAIT_NS = 2000 * WH_MS;

/* A child that has ended and has not been collected, or NULL. */
static const struct wh_relative *find_zombie(const struct wh_member *parent)
{
    for (guint i = 0; parent->survey && i < parent->survey->relatives->len; i++) {
        const struct wh_relative *row =
            &g_array_index(parent->survey->relatives, struct wh_relative, i);
        if (row->seen.dead && row->seen.parent_pid == parent->process->pid &&
            !parent->survey->is_cut)
            return row;
    }
    return NULL;
}

static void examine(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                    const struct wh_tree_node *node)
{
    if (node->need != WH_NEEDS_DATA || node->rescuers->len || !wh_is_at_end(node->member) ||
        node->duration_ns < LEAST_WAIT_NS ||
        !wh_library_frame(node->stack, "/subprocess.py", "communicate") ||
        !find_zombie(node->member))
        return;
    const struct wh_relative_event *child = &find_zombie(node->member)->seen;
    g_autoptr(GPtrArray) core = wh_chain_from(node);
    struct wh_finding *finding = wh_finding_add_stuck(inquiry, tree, core);
    wh_add_edge(finding,
                (struct wh_edge){node->actor, .want_stack = node->stack,
                                 .want_words = g_strdup("waits for the end of a command's output")},
                finding->cost_ns);
    finding->activity = WH_DOING_IO;
    finding->worst = (struct wh_incident){node->start_ns, MIN(node->duration_ns, finding->cost_ns),
                                          true, .waiter = node->actor, .waiter_stack = node->stack};
    finding->summary =
        g_strdup_printf("%s waits for the end of a command's output. %s (process %u) has ended, "
                        "but a process that it left in the background still has the pipe open, so "
                        "the wait lasts as long as that does.",
                        node->actor->name, child->name, child->relative);
    finding->advice =
        g_strdup("The command left something running in the background. Redirect the output of "
                 "that, or send the command's to a file in place of a pipe.");
}

static void search(struct wh_inquiry *inquiry, struct wh_tree *tree)
{
    WH_EACH (const struct wh_tree_node, node, tree->nodes)
        if (!g_hash_table_contains(inquiry->explained, node->actor))
            examine(inquiry, tree, node);
}

static void find(struct wh_inquiry *inquiry, const struct wh_recording *recording)
{
    wh_each_tree(inquiry, recording, search);
}

const struct wh_rule wh_open_output_rule = {"hang", WH_TIER_HANG, .in_recording = find};

#include "analysis/findings/tree/bystanders.h"

struct wh_finding *wh_finding_add_stuck(struct wh_inquiry *inquiry, const struct wh_tree *tree,
                                        const GPtrArray *core)
{
    inquiry->process = ((const struct wh_tree_node *)core->pdata[0])->member->process;
    struct wh_finding *finding = wh_finding_add(inquiry, NULL);
    WH_EACH (const struct wh_tree_node, node, tree->nodes) {
        g_autoptr(GPtrArray) chain = wh_chain_from(node);
        bool is_behind = false;
        WH_EACH (const struct wh_tree_node, ahead, chain)
            is_behind |= g_ptr_array_find((GPtrArray *)core, ahead, NULL);
        if (!is_behind)
            continue;
        uint64_t time_ns = MIN(node->duration_ns, node->member->process->recording->duration_ns);
        finding->cost_ns += time_ns;
        g_hash_table_add(inquiry->explained, (void *)node->actor);
        if (node->wait)
            g_hash_table_add(inquiry->explained, (void *)wh_whole_of(node->wait->resource));
        struct wh_party bystander = {node->actor, time_ns, .stack = node->stack};
        if (!g_ptr_array_find((GPtrArray *)core, node, NULL))
            g_array_append_val(finding->victims.list, bystander);
    }
    finding->harm_ns = (double)finding->cost_ns;
    wh_rank_parties(&finding->victims);
    return finding;
}

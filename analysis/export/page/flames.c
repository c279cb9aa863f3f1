#include "analysis/export/page/page.h"

#include "analysis/model/words.h"
#include "analysis/picture/budget.h"
#include "analysis/picture/flame.h"

enum {
    MOST_BOXES = 25000
};

static json_t *box_json(struct wh_page *page, const struct wh_flame *node, guint first_child,
                        guint end_child)
{
    json_t *box = WH_ROW(wh_page_function(page, node->function), first_child, end_child);
    for (int measure = 0; measure < WH_FLAME_MEASURES; measure++)
        json_array_append_new(box, wh_json_number(node->time_ns[measure]));
    WH_EACH_IN (const struct wh_flame_line, line, node->lines)
        WH_EXTEND(box, line->line, line->measures);
    return box;
}

/* Breadth first, so that a parent comes before its children. */
static json_t *tree_json(struct wh_page *page, const struct wh_thread *thread,
                         struct wh_flame *root, uint64_t least_ns)
{
    json_t *boxes = json_array();
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    g_ptr_array_add(queue, root);
    for (guint i = 0; i < queue->len; i++) {
        const struct wh_flame *node = queue->pdata[i];
        guint first_child = queue->len;
        WH_EACH (struct wh_flame, child, node->children) {
            if (wh_flame_weight(child) >= least_ns)
                g_ptr_array_add(queue, child);
        }
        json_array_append_new(boxes, box_json(page, node, first_child, queue->len));
    }
    return json_pack("{sI so}", "actor", wh_page_actor(page, thread ? &thread->actor : NULL),
                     "boxes", boxes);
}

json_t *wh_page_flames(struct wh_page *page)
{
    const struct wh_recording *recording = page->report->recording;
    g_autoptr(wh_flames) flames = wh_flames_new(recording, page->detail.actors);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    WH_EACH_VALUE (struct wh_flame, node, flames->nodes)
        g_array_append_vals(weights, &(uint64_t){wh_flame_weight(node)}, 1);
    uint64_t least_ns = wh_least_kept(weights, MOST_BOXES);
    if (least_ns)
        wh_page_say_merged(page, "In flame graphs, calls of %s or less are merged into callers.",
                           wh_duration(least_ns).text);

    json_t *trees = json_array();
    json_array_append_new(trees, tree_json(page, NULL, flames->all, least_ns));
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_thread, thread, process->threads) {
            struct wh_flame *root = g_hash_table_lookup(flames->by_thread, thread);
            if (root)
                json_array_append_new(trees, tree_json(page, thread, root, least_ns));
        }
    }
    return trees;
}

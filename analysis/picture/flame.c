#include "analysis/picture/flame.h"

#include "analysis/model/each.h"
#include "analysis/profile/selection.h"

#include <string.h>

/* Processes define their functions apart, so these are told by name and file. */
static int compare_functions(const struct wh_function *a, const struct wh_function *b)
{
    return strcmp(a->qualname, b->qualname)
               ?: strcmp(a->file, b->file) ?: (int)a->first_line - (int)b->first_line;
}

static guint hash_node(const void *pointer)
{
    const struct wh_flame *node = pointer;
    return node->function ? g_direct_hash(node->parent) * 31 + g_str_hash(node->function->qualname)
                          : g_direct_hash(node);
}

static gboolean same_node(const void *first, const void *second)
{
    const struct wh_flame *a = first;
    const struct wh_flame *b = second;
    return a == b || (a->parent && a->parent == b->parent &&
                      compare_functions(a->function, b->function) == 0);
}

static void free_node(void *node)
{
    g_ptr_array_unref(((struct wh_flame *)node)->children);
    g_array_unref(((struct wh_flame *)node)->lines);
    g_free(node);
}

static struct wh_flame *node_under(struct wh_flames *flames, struct wh_flame *parent,
                                   const struct wh_function *function)
{
    struct wh_flame key = {.function = function, .parent = parent};
    struct wh_flame *node = parent ? g_hash_table_lookup(flames->nodes, &key) : NULL;
    if (!node) {
        node = g_memdup2(&key, sizeof key);
        node->children = g_ptr_array_new();
        node->lines = WH_ARRAY_OF(struct wh_flame_line);
        g_hash_table_add(flames->nodes, node);
        if (parent)
            g_ptr_array_add(parent->children, node);
    }
    return node;
}

/* A bit for each that the weight counts in. */
static unsigned measures_of(const struct wh_weight *weight, bool caused)
{
    if (!caused)
        return 1U << WH_FLAME_TOTAL | 1U << (WH_FLAME_FIRST_STATE + weight->state);
    return 1U << WH_FLAME_CAUSED |
           (unsigned)(weight->state == WH_LOCK_WAIT) << WH_FLAME_CAUSED_LOCK_WAIT |
           (unsigned)(weight->state == WH_GIL_WAIT) << WH_FLAME_CAUSED_GIL_WAIT;
}

static void add_line(struct wh_flame *node, struct wh_flame_line line)
{
    WH_EACH_IN (struct wh_flame_line, known, node->lines) {
        if (known->line == line.line) {
            known->measures |= line.measures;
            return;
        }
    }
    g_array_append_val(node->lines, line);
}

/* `frames` has the innermost first. */
static void add_stack(struct wh_flames *flames, struct wh_flame *node, const GPtrArray *frames,
                      uint64_t time_ns, unsigned measures)
{
    for (guint left = frames->len;; left--) {
        for (int measure = 0; measure < WH_FLAME_MEASURES; measure++)
            node->time_ns[measure] += measures >> measure & 1 ? time_ns : 0;
        if (!left)
            return;
        const struct wh_stack *frame = frames->pdata[left - 1];
        node = node_under(flames, node, frame->function);
        add_line(node, (struct wh_flame_line){frame->line, measures});
    }
}

static void add_stacks(struct wh_flames *flames, const struct wh_recording *recording,
                       GHashTable *chosen_actors, struct wh_selection selection)
{
    g_autoptr(GPtrArray) threads = wh_select_stacks(recording, &selection, NULL);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    WH_EACH (struct wh_thread_stacks, stacks, threads) {
        struct wh_flame *own = g_hash_table_lookup(flames->by_thread, stacks->thread);
        if (!own && stacks->weights->len &&
            g_hash_table_contains(chosen_actors, &stacks->thread->actor)) {
            own = node_under(flames, NULL, NULL);
            g_hash_table_insert(flames->by_thread, (void *)stacks->thread, own);
        }
        WH_EACH_IN (struct wh_weight, weight, stacks->weights) {
            g_ptr_array_set_size(frames, 0);
            for (const struct wh_stack *frame = weight->stack; frame; frame = frame->caller)
                g_ptr_array_add(frames, (void *)frame);
            unsigned measures = measures_of(weight, selection.caused);
            add_stack(flames, flames->all, frames, weight->time_ns, measures);
            if (own)
                add_stack(flames, own, frames, weight->time_ns, measures);
        }
    }
}

static int by_name(const void *a, const void *b)
{
    return compare_functions((*(struct wh_flame *const *)a)->function,
                             (*(struct wh_flame *const *)b)->function);
}

struct wh_flames *wh_flames_new(const struct wh_recording *recording, GHashTable *chosen_actors)
{
    struct wh_flames *flames = g_new(struct wh_flames, 1);
    flames->nodes = g_hash_table_new_full(hash_node, same_node, free_node, NULL);
    flames->by_thread = g_hash_table_new(NULL, NULL);
    flames->all = node_under(flames, NULL, NULL);
    add_stacks(flames, recording, chosen_actors, (struct wh_selection){.states = WH_EVERY_STATE});
    add_stacks(flames, recording, chosen_actors,
               (struct wh_selection){.states = WH_WAIT_STATES, .caused = true});
    WH_EACH_VALUE (struct wh_flame, node, flames->nodes)
        g_ptr_array_sort(node->children, by_name);
    return flames;
}

void wh_flames_free(struct wh_flames *flames)
{
    g_hash_table_unref(flames->by_thread);
    g_hash_table_unref(flames->nodes);
    g_free(flames);
}

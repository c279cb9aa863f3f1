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
        g_hash_table_add(flames->nodes, node);
        if (parent)
            g_ptr_array_add(parent->children, node);
    }
    return node;
}

/* `functions` has the innermost first. */
static void add_stack(struct wh_flames *flames, struct wh_flame *node, const GPtrArray *functions,
                      const struct wh_weight *weight, bool caused)
{
    for (guint left = functions->len;; left--) {
        if (caused) {
            node->caused_ns += weight->time_ns;
        } else {
            node->time_ns[weight->state] += weight->time_ns;
            node->total_ns += weight->time_ns;
        }
        if (!left)
            return;
        node = node_under(flames, node, functions->pdata[left - 1]);
    }
}

static void add_stacks(struct wh_flames *flames, const struct wh_recording *recording,
                       GHashTable *chosen_actors, struct wh_selection selection)
{
    g_autoptr(GPtrArray) threads = wh_select_stacks(recording, &selection, NULL);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    WH_EACH (struct wh_thread_stacks, stacks, threads) {
        struct wh_flame *own = g_hash_table_lookup(flames->by_thread, stacks->thread);
        if (!own && stacks->weights->len &&
            g_hash_table_contains(chosen_actors, &stacks->thread->actor)) {
            own = node_under(flames, NULL, NULL);
            g_hash_table_insert(flames->by_thread, (void *)stacks->thread, own);
        }
        WH_EACH_IN (struct wh_weight, weight, stacks->weights) {
            g_ptr_array_set_size(functions, 0);
            for (const struct wh_stack *frame = weight->stack; frame; frame = frame->caller)
                g_ptr_array_add(functions, (void *)frame->function);
            add_stack(flames, flames->all, functions, weight, selection.caused);
            if (own)
                add_stack(flames, own, functions, weight, selection.caused);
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

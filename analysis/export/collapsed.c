/* Collapsed stacks, as flamegraph.pl reads them: "thread;outer;inner MICROSECONDS". */
#include "analysis/export/export.h"
#include "analysis/model/each.h"
#include "analysis/output/text.h"
#include "analysis/profile/profile.h"

static void put_label(GString *line, const char *raw)
{
    g_autofree char *label = g_strdelimit(wh_text_escape(raw), ";", ':');
    g_string_append_printf(line, "%s%s", line->len ? ";" : "", label);
}

static void put_frames(GString *line, const struct wh_stack *stack, bool by_line)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (; stack; stack = stack->caller)
        g_ptr_array_add(frames, (void *)stack);
    for (guint i = frames->len; i-- > 0;) {
        const struct wh_stack *frame = frames->pdata[i];
        g_autofree char *label = wh_function_label(frame->function, wh_line_of(frame, by_line));
        put_label(line, label);
    }
}

static void add_thread(GTree *totals, const struct wh_export *export,
                       const struct wh_thread_stacks *stacks)
{
    g_autofree char *process = g_strdup_printf("process %u", stacks->thread->process->pid);
    WH_EACH_IN (struct wh_weight, weight, stacks->weights) {
        GString *line = g_string_new(NULL);
        if (!export->merge_threads && export->report->recording->processes->len > 1)
            put_label(line, process);
        if (!export->merge_threads)
            put_label(line, stacks->name);
        put_frames(line, weight->stack, export->selection.by_line);
        gsize before_ns = GPOINTER_TO_SIZE(g_tree_lookup(totals, line->str));
        g_tree_insert(totals, g_string_free(line, FALSE),
                      GSIZE_TO_POINTER(before_ns + weight->time_ns));
    }
}

static int compare_lines(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return g_strcmp0(a, b);
}

static bool write_collapsed(const struct wh_export *export, FILE *stream,
                            GError **error G_GNUC_UNUSED)
{
    g_autoptr(GTree) totals = g_tree_new_full(compare_lines, NULL, g_free, NULL);
    WH_EACH (struct wh_thread_stacks, stacks, export->chosen)
        add_thread(totals, export, stacks);
    for (GTreeNode *node = g_tree_node_first(totals); node; node = g_tree_node_next(node)) {
        gsize microseconds = (GPOINTER_TO_SIZE(g_tree_node_value(node)) + 500) / 1000;
        if (microseconds)
            fprintf(stream, "%s %zu\n", (const char *)g_tree_node_key(node), microseconds);
    }
    return true;
}

const struct wh_format wh_collapsed_format = {
    .name = "collapsed",
    .summary = "Stacks for flamegraph.pl, in microseconds",
    .write = write_collapsed,
    .is_profile = true,
};

/* The table of event loops. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_ROWS = 8
};

static void add_loop(struct wh_table *table, const struct wh_loop *loop)
{
    g_autofree char *place = wh_frame_place(wh_stack_user_frame(loop->stack));
    g_autofree char *note = wh_loop_describe(loop);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", loop->thread->name);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", place);
    wh_table_duration(table, WH_STYLE_PLAIN, loop->listening_ns + loop->deaf_ns);
    wh_table_cell(table, note ? WH_STYLE_WARNING : WH_STYLE_PLAIN, "%s",
                  wh_percent(wh_loop_busy_share(loop)).text);
    bool is_counted = !loop->thread->process->from_outside;
    wh_table_count_if(table, is_counted, loop->turns);
    wh_table_duration_if(table, is_counted, loop->deafness.median_ns);
    wh_table_duration_if(table, is_counted, loop->deafness.p99_ns);
    wh_table_duration_if(table, is_counted || loop->deafness.longest_ns, loop->deafness.longest_ns);
    if (note)
        wh_table_note(table, note);
}

void wh_text_loops(struct wh_text *text, const struct wh_process *process)
{
    static const struct wh_column columns[] = {
        {"", "thread", true},  {"", "run at", true},     {"", "ran", false},
        {"", "busy", false},   {"", "turns", false},     {"could not listen for", "~median", false},
        {NULL, "~p99", false}, {NULL, "longest", false},
    };
    guint all = process->loops->len, shown = text->options.unfold ? all : MIN(all, MOST_ROWS);
    if (!all)
        return;
    wh_text_heading(text, "Event loops", all > 1 ? "busiest first" : NULL);
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < shown; i++)
        add_loop(table, process->loops->pdata[i]);
    wh_table_print(table, text);
    if (shown < all)
        wh_text_line(text, WH_STYLE_DIM, 2, "and %s quieter ones (--unfold lists them)",
                     wh_count(all - shown).text);
}

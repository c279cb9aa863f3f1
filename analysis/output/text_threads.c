/* The table of threads. */
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_ROWS = 24
};

static void add_name(struct wh_table *table, const struct wh_crew *crew)
{
    if (crew->size > 1)
        wh_table_cell(table, WH_STYLE_PLAIN, "%s ×%s", crew->sum.name, wh_count(crew->size).text);
    else
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", crew->sum.name);
}

static void add_crew(struct wh_table *table, const struct wh_crew *crew)
{
    add_name(table, crew);
    wh_table_duration(table, WH_STYLE_PLAIN, crew->life_ns);
    for (int state = 0; state < WH_STATES; state++) {
        uint64_t time_ns = crew->sum.time_ns[state];
        bool stands_out =
            (state == WH_GIL_WAIT || state == WH_LOCK_WAIT) && time_ns >= crew->life_ns / 10;
        wh_table_duration(table, stands_out ? WH_STYLE_WARNING : WH_STYLE_PLAIN, time_ns);
    }
}

void wh_text_threads(struct wh_text *text, const struct wh_crews *crews)
{
    static const struct wh_column columns[] = {
        {"", "thread", true}, {"", "life", false}, WH_STATE_COLUMNS};
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_extend(rows, crews->all, NULL, NULL);
    bool too_many = !text->options.unfold && rows->len > MOST_ROWS;
    if (too_many)
        g_ptr_array_sort(rows, wh_crew_compare);

    bool has_crews = rows->len < g_hash_table_size(crews->crew_of);
    bool from_outside = rows->len && ((struct wh_crew *)rows->pdata[0])->sum.process->from_outside;
    g_autofree char *remark =
        g_strconcat(has_crews ? "×N is the sum of N threads (--unfold lists them); " : "",
                    from_outside ? "all are estimates" : "~ marks estimates", NULL);
    wh_text_heading(text, "Threads", remark);
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    struct wh_crew rest = {.sum.name = "(quieter threads)"};
    for (guint i = 0; i < rows->len; i++) {
        if (too_many && i >= MOST_ROWS - 1)
            wh_crew_merge(&rest, rows->pdata[i]);
        else
            add_crew(table, rows->pdata[i]);
    }
    if (rest.size)
        add_crew(table, &rest);
    wh_table_print(table, text);
}

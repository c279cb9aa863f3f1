/* The table of threads. */
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_ROWS = 24
};

static void add_name(struct wh_table *table, const struct wh_pool *pool)
{
    if (pool->size > 1)
        wh_table_cell(table, WH_STYLE_PLAIN, "%s ×%s", pool->sum.name, wh_count(pool->size).text);
    else
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", pool->sum.name);
}

static void add_pool(struct wh_table *table, const struct wh_pool *pool)
{
    add_name(table, pool);
    wh_table_duration(table, WH_STYLE_PLAIN, pool->life_ns);
    for (int state = 0; state < WH_STATES; state++) {
        uint64_t time_ns = pool->sum.time_ns[state];
        bool stands_out =
            (state == WH_GIL_WAIT || state == WH_LOCK_WAIT) && time_ns >= pool->life_ns / 10;
        wh_table_duration(table, stands_out ? WH_STYLE_WARNING : WH_STYLE_PLAIN, time_ns);
    }
}

void wh_text_threads(struct wh_text *text, const struct wh_pooling *pooling)
{
    static const struct wh_column columns[] = {
        {"", "thread", true}, {"", "life", false}, WH_STATE_COLUMNS};
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_extend(rows, pooling->pools, NULL, NULL);
    bool too_many = !text->options.unfold && rows->len > MOST_ROWS;
    if (too_many)
        g_ptr_array_sort(rows, wh_pool_compare);

    bool has_pools = rows->len < g_hash_table_size(pooling->pool_of);
    wh_text_heading(text, "Threads",
                    has_pools
                        ? "×N is the sum of N threads (--unfold lists them); ~ marks estimates"
                        : "~ marks estimates");
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    struct wh_pool rest = {.sum.name = "(quieter threads)"};
    for (guint i = 0; i < rows->len; i++) {
        if (too_many && i >= MOST_ROWS - 1)
            wh_pool_merge(&rest, rows->pdata[i]);
        else
            add_pool(table, rows->pdata[i]);
    }
    if (rest.size)
        add_pool(table, &rest);
    wh_table_print(table, text);
}

/* The table of threads, and who blocked whom. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_THREAD_ROWS = 24,
    MOST_BLOCKAGE_ROWS = 8,
    QUIET_BLOCKAGE_NS = 1000000,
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

static uint64_t busy_ns(const struct wh_pool *pool)
{
    const uint64_t *time_ns = pool->sum.time_ns;
    return time_ns[WH_GIL_HELD] + time_ns[WH_GIL_WAIT] + time_ns[WH_LOCK_WAIT] +
           time_ns[WH_NOGIL_CPU];
}

static int busiest_first(const void *a, const void *b)
{
    uint64_t first = busy_ns(*(struct wh_pool *const *)a);
    uint64_t second = busy_ns(*(struct wh_pool *const *)b);
    return (first < second) - (first > second);
}

void wh_text_threads(struct wh_text *text, const struct wh_pooling *pooling)
{
    static const struct wh_column columns[] = {
        {"", "thread", true},           {"", "life", false},
        {"GIL", "held", false},         {NULL, "wait", false},
        {"waiting for", "lock", false}, {NULL, "queue", false},
        {NULL, "sync", false},          {"without GIL", "~CPU", false},
        {NULL, "~blocked", false},
    };
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_extend(rows, pooling->pools, NULL, NULL);
    bool too_many = !text->options.unfold && rows->len > MOST_THREAD_ROWS;
    if (too_many)
        g_ptr_array_sort(rows, busiest_first);

    bool has_pools = rows->len < g_hash_table_size(pooling->pool_of);
    wh_text_heading(text, "Threads",
                    has_pools
                        ? "×N is the sum of N threads (--unfold lists them); ~ marks estimates"
                        : "~ marks estimates");
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    struct wh_pool rest = {.sum.name = "(quieter threads)"};
    for (guint i = 0; i < rows->len; i++) {
        if (too_many && i >= MOST_THREAD_ROWS - 1)
            wh_pool_merge(&rest, rows->pdata[i]);
        else
            add_pool(table, rows->pdata[i]);
    }
    if (rest.size)
        add_pool(table, &rest);
    wh_table_print(table, text);
}

/* "slept 80%, computed 20%": the two main activities. */
static char *describe_doing(const struct wh_blockage *blockage)
{
    static const char *const verbs[WH_COUNT_OF(activity)] = {
        [WH_DOING_COMPUTE] = "computed", [WH_DOING_SLEEP] = "slept", [WH_DOING_IO] = "did I/O",
        [WH_DOING_WAIT] = "waited",      [WH_DOING_GC] = "ran GC",   [WH_DOING_UNKNOWN] = "unknown",
    };
    const double *doing = blockage->doing;
    int first = 0;
    for (int activity = 0; activity < WH_COUNT_OF(activity); activity++)
        first = doing[activity] > doing[first] ? activity : first;
    int second = !first;
    for (int activity = 0; activity < WH_COUNT_OF(activity); activity++)
        second = activity != first && doing[activity] > doing[second] ? activity : second;
    if (doing[first] <= 0 || doing[first] >= 0.9)
        return g_strdup(verbs[first]);
    return g_strdup_printf("%s %s, %s %s", verbs[first], wh_percent(doing[first]).text,
                           verbs[second], wh_percent(doing[second]).text);
}

static void add_blockage(struct wh_table *table, const struct wh_blockage *blockage)
{
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", blockage->holder->name);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s",
                  !blockage->waiter                      ? "(others)"
                  : blockage->waiter == blockage->holder ? "each other"
                                                         : blockage->waiter->name);
    wh_table_duration(table, WH_STYLE_PLAIN, blockage->time_ns);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", blockage->resource->label);
    g_autofree char *doing = describe_doing(blockage);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s", doing);
}

void wh_text_blockages(struct wh_text *text, const struct wh_pooling *pooling)
{
    static const struct wh_column columns[] = {
        {"", "holder", true}, {"", "blocked", true},           {"", "for", false},
        {"", "on", true},     {"", "~holder meanwhile", true},
    };
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = 0;
    uint64_t rest_ns = 0;
    WH_EACH (struct wh_blockage, blockage, pooling->blockages) {
        if (text->options.unfold ||
            (shown < MOST_BLOCKAGE_ROWS && blockage->time_ns >= QUIET_BLOCKAGE_NS)) {
            add_blockage(table, blockage);
            shown++;
        } else {
            rest_ns += blockage->time_ns;
        }
    }
    if (shown)
        wh_text_heading(text, "Who blocked whom", NULL);
    wh_table_print(table, text);
    if (shown && rest_ns)
        wh_text_line(text, WH_STYLE_DIM, 2, "and %s more, for %s in all",
                     wh_count(pooling->blockages->len - shown).text, wh_duration(rest_ns).text);
}

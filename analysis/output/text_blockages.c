/* The table of who blocked whom. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_ROWS = 8,
    QUIET_NS = 1000000,
};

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

void wh_text_blockages(struct wh_text *text, const struct wh_crews *crews)
{
    static const struct wh_column columns[] = {
        {"", "holder", true}, {"", "blocked", true},           {"", "for", false},
        {"", "on", true},     {"", "~holder meanwhile", true},
    };
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    guint shown = 0;
    uint64_t rest_ns = 0;
    WH_EACH (struct wh_blockage, blockage, crews->blockages) {
        if (text->options.unfold || (shown < MOST_ROWS && blockage->time_ns >= QUIET_NS)) {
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
                     wh_count(crews->blockages->len - shown).text, wh_duration(rest_ns).text);
}

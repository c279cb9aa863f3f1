/* The tables of timed functions and of spans. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"

enum {
    MOST_SPANS = 16,
    MOST_CAUSES = 3,
    /* A cause of less than this part of a timer's total is not worth a line. */
    QUIET_PART = 100,
};

static void add_comparison(struct wh_table *table, const struct wh_timer *timer, bool is_first)
{
    if (timer->times_first <= 0)
        wh_table_cell(table, WH_STYLE_DIM, "-");
    else if (is_first)
        wh_table_cell(table, WH_STYLE_DIM, "baseline");
    else
        wh_table_cell(table, timer->times_first < 1 ? WH_STYLE_GOOD : WH_STYLE_WARNING, "%+.1f%%",
                      100 * (timer->times_first - 1));
}

static void add_notes(struct wh_table *table, const struct wh_timer *timer)
{
    if (!timer->span && !timer->function)
        wh_table_note(table, "never matched");
    if (timer->resumable)
        wh_table_note(table, "each resumption counts as a call; a span would time the whole");
    if (timer->recursive) {
        g_autofree char *note =
            g_strdup_printf("recursive: times are of the %s outermost call%s",
                            wh_count(timer->count).text, wh_plural(timer->count, "s"));
        wh_table_note(table, note);
    }
    if (timer->unfinished) {
        g_autofree char *note = g_strdup_printf("%s more had not ended, and %s left out",
                                                wh_count(timer->unfinished).text,
                                                timer->unfinished == 1 ? "is" : "are");
        wh_table_note(table, note);
    }
}

static void put_durations(struct wh_text *text, GPtrArray *timers, const char *what, bool compare)
{
    const struct wh_column columns[] = {
        {"", what, true},      {"", "calls", false}, {"", "total", false},
        {"", "median", false}, {"", "stdev", false}, {"", "min", false},
        {"", "max", false},    {"", "p99", false},   {"", "vs first", false},
    };
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns) - !compare);
    WH_EACH (const struct wh_timer, timer, timers) {
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", timer->name);
        wh_table_count(table, timer->calls);
        const uint64_t figures[] = {timer->total_ns, timer->median_ns, timer->stdev_ns,
                                    timer->min_ns,   timer->max_ns,    timer->p99_ns};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            wh_table_duration(table, WH_STYLE_PLAIN, figures[i]);
        if (compare)
            add_comparison(table, timer, timer == timers->pdata[0]);
        add_notes(table, timer);
    }
    wh_table_print(table, text);
}

static bool is_worth_a_line(const struct wh_text *text, const struct wh_timer *timer,
                            const struct wh_tally *tally, guint rank)
{
    return text->options.unfold ||
           (rank < MOST_CAUSES && tally->time_ns >= timer->total_ns / QUIET_PART);
}

static void add_causes(struct wh_table *table, const struct wh_text *text,
                       const struct wh_timer *timer)
{
    guint rank = 0;
    WH_EACH (const struct wh_tally, tally, timer->culprits) {
        if (!tally->actor || !is_worth_a_line(text, timer, tally, rank++))
            continue;
        g_autofree char *place =
            tally->stack ? wh_frame_describe(wh_stack_user_frame(tally->stack)) : NULL;
        g_autofree char *note = g_strdup_printf(
            "%s for %s, held by %s%s%s%s", wh_duration(tally->time_ns).text, tally->resource->label,
            tally->actor->name, tally->cause == WH_CAUSE_GC ? " collecting garbage" : "",
            place ? " at " : "", place ?: "");
        wh_table_note(table, note);
    }
    rank = 0;
    WH_EACH (const struct wh_tally, tally, timer->waits) {
        bool has_holder =
            tally->op == WH_OP_ACQUIRE && tally->resource->category != WH_CATEGORY_SYNC;
        if (has_holder || !is_worth_a_line(text, timer, tally, rank++))
            continue;
        g_autofree char *note = g_strdup_printf("%s in %s on %s", wh_duration(tally->time_ns).text,
                                                wh_op_name(tally->op), tally->resource->label);
        wh_table_note(table, note);
    }
}

static void put_states(struct wh_text *text, GPtrArray *timers, const char *what)
{
    const struct wh_column columns[] = {{"", what, true}, WH_STATE_COLUMNS};
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    bool has_rows = false;
    WH_EACH (const struct wh_timer, timer, timers) {
        if (!timer->count && !timer->unfinished)
            continue;
        has_rows = true;
        wh_table_cell(table, WH_STYLE_PLAIN, "%s", timer->name);
        for (int state = 0; state < WH_STATES; state++)
            wh_table_duration(table, WH_STYLE_PLAIN, timer->time_ns[state]);
        add_causes(table, text, timer);
    }
    if (has_rows)
        wh_text_end_line(text);
    wh_table_print(table, text);
}

void wh_text_timers(struct wh_text *text, const struct wh_recording *recording)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    WH_EACH (struct wh_timer, timer, recording->timers)
        g_ptr_array_add(timer->span ? spans : functions, timer);

    bool compare = text->options.compare;
    if (functions->len) {
        wh_text_heading(text, "Timed functions", compare ? "compared by median" : NULL);
        put_durations(text, functions, "function", compare);
        put_states(text, functions, "function");
    }
    if (compare && functions->len < 2)
        wh_text_wrap(text, WH_STYLE_WARNING, 0,
                     "There is nothing to compare: record with two or more --time options.");
    if (!spans->len)
        return;
    guint hidden = text->options.unfold ? 0 : spans->len - MIN(spans->len, MOST_SPANS);
    g_ptr_array_set_size(spans, (gint)(spans->len - hidden));
    wh_text_heading(text, "Spans", NULL);
    put_durations(text, spans, "span", false);
    put_states(text, spans, "span");
    if (hidden)
        wh_text_line(text, WH_STYLE_DIM, 2, "and %s shorter ones (--unfold lists them)",
                     wh_count(hidden).text);
}

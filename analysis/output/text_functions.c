/* `functions`: a table for the whole selection, or for each thread. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/table.h"
#include "analysis/profile/listing.h"

#include <unistd.h>

enum {
    MOST_CALLERS = 5,
    WIDEST_SOURCE = 48,
};

static void add_label(const struct wh_text *text, struct wh_table *table, const struct wh_row *row,
                      const struct wh_listing *listing)
{
    g_autofree char *label = wh_function_label(row->function, row->line);
    bool is_own = row->function->provenance == WH_CODE_USER && !wh_is_builtin(row->function);
    const struct wh_stack frame = {.function = row->function, .line = row->line};
    const char *source = listing->selection.by_line ? wh_text_source(text, &frame) : NULL;
    g_autofree char *quote = wh_text_fit(source ?: "", WIDEST_SOURCE);
    wh_table_cell(table, is_own ? WH_STYLE_BOLD : WH_STYLE_PLAIN, "%s%s%s", label,
                  source ? ": " : "", quote);
    guint callers = listing->options.with_callers ? row->callers->len : 0;
    for (guint i = 0; i < MIN(callers, MOST_CALLERS); i++) {
        const struct wh_caller *caller = row->callers->pdata[i];
        g_autofree char *from = wh_function_label(caller->row->function, caller->row->line);
        g_autofree char *calls = g_strdup_printf(" in %" G_GUINT64_FORMAT " call%s", caller->calls,
                                                 wh_plural(caller->calls, "s"));
        g_autofree char *note =
            g_strdup_printf("%s%s from %s", wh_duration(caller->cumulative_ns).text,
                            listing->selection.counted ? calls : "", from);
        wh_table_note(table, note);
    }
    if (callers > MOST_CALLERS)
        wh_table_note(table, "and from more (--json lists them)");
}

static void put_sampled(struct wh_text *text, const struct wh_listing_page *page,
                        const struct wh_listing *listing)
{
    static const char *const titles[WH_STATES] = {"GIL held", "GIL wait", "lock",   "queue",
                                                  "sync",     "CPU",      "blocked"};
    int sort = listing->options.sort;
    bool cumulative = sort == WH_SORT_CUMULATIVE || sort == WH_SORT_CORRECTED_CUMULATIVE;
    unsigned states = 0;
    WH_EACH (struct wh_row, row, page->rows) {
        for (int state = 0; state < WH_STATES; state++) {
            if ((cumulative ? row->cumulative : row->self).state_ns[state])
                states |= WH_STATE_BIT(state);
        }
    }
    struct wh_column columns[WH_STATES + 4] = {
        {"", "self", false}, {"", "share", false}, {"", "cumul.", false}};
    size_t count = 3;
    for (int state = 0; state < WH_STATES; state++) {
        const char *group = count > 3 ? NULL : cumulative ? "cumulative" : "self";
        if (states & WH_STATE_BIT(state))
            columns[count++] = (struct wh_column){group, titles[state], false};
    }
    columns[count++] =
        (struct wh_column){"", listing->selection.by_line ? "line" : "function", true};

    struct wh_table *table = wh_table_new(columns, count);
    WH_EACH (struct wh_row, row, page->rows) {
        wh_table_duration(table, WH_STYLE_PLAIN, row->self.ns);
        wh_table_cell(table, WH_STYLE_PLAIN, "%.1f%%",
                      100 * wh_share(row->self.ns, page->profile->total_ns));
        wh_table_duration(table, WH_STYLE_PLAIN, row->cumulative.ns);
        for (int state = 0; state < WH_STATES; state++) {
            if (states & WH_STATE_BIT(state))
                wh_table_duration(table, WH_STYLE_PLAIN,
                                  (cumulative ? row->cumulative : row->self).state_ns[state]);
        }
        add_label(text, table, row, listing);
    }
    wh_table_print_whole(table, text);
}

static void add_counted_time(struct wh_table *table, const struct wh_time *time, uint64_t calls)
{
    wh_table_duration(table, WH_STYLE_PLAIN, time->ns);
    wh_table_duration(table, WH_STYLE_PLAIN, calls ? time->ns / calls : 0);
    wh_table_cell(table, WH_STYLE_PLAIN, "%s%s", wh_is_uncertain(time) ? "~" : "",
                  wh_duration(time->corrected_ns).text);
    wh_table_duration(table, WH_STYLE_PLAIN, time->wait_ns);
}

static void put_counted(struct wh_text *text, const struct wh_listing_page *page,
                        const struct wh_listing *listing)
{
    static const struct wh_column columns[] = {
        {"", "ncalls", false},      {"self", "tottime", false}, {NULL, "percall", false},
        {NULL, "corrected", false}, {NULL, "waits", false},     {"cumulative", "cumtime", false},
        {NULL, "percall", false},   {NULL, "corrected", false}, {NULL, "waits", false},
        {"", "function", true},
    };
    struct wh_table *table = wh_table_new(columns, G_N_ELEMENTS(columns));
    WH_EACH (struct wh_row, row, page->rows) {
        g_autofree char *primitive = g_strdup_printf("/%" G_GUINT64_FORMAT, row->primitive_calls);
        wh_table_cell(table, WH_STYLE_PLAIN, "%" G_GUINT64_FORMAT "%s", row->calls,
                      row->calls == row->primitive_calls ? "" : primitive);
        add_counted_time(table, &row->self, row->calls);
        add_counted_time(table, &row->cumulative, row->primitive_calls);
        add_label(text, table, row, listing);
    }
    wh_table_print_whole(table, text);
}

static void put_page(struct wh_text *text, const struct wh_listing_page *page,
                     const struct wh_listing *listing)
{
    const struct wh_thread *thread = page->profile->thread;
    const struct wh_role *role = page->profile->role;
    g_autofree char *title =
        thread ? g_strdup_printf("%s%s%s (pid %u, tid %u)", thread->name, role ? " / " : "",
                                 role ? role->actor.name : "", thread->process->pid, thread->tid)
               : g_strdup_printf("%s %s", wh_count(listing->chosen->len).text,
                                 listing->selection.tasks ? "names of tasks" : "threads");
    g_autofree char *remark =
        g_strdup_printf("%s in all%s", wh_duration(page->profile->total_ns).text,
                        thread ? "" : "; --per-thread or --thread NAME tells them apart");
    wh_text_heading(text, title, remark);
    (listing->selection.counted ? put_counted : put_sampled)(text, page, listing);
    if (page->cut)
        wh_text_line(text, WH_STYLE_DIM, 2, "and %s more (--limit 0 lists all)",
                     wh_count(page->cut).text);
    if (!page->rows->len)
        wh_text_line(text, WH_STYLE_DIM, 2, "%s",
                     page->profile->rows->len     ? "No function matches the filter."
                     : listing->selection.counted ? "No call was counted."
                     : listing->selection.caused  ? "No such wait was caused."
                                                  : "No time was spent in these states.");
}

static void put_source(struct wh_text *text, const struct wh_listing *listing)
{
    const struct wh_selection *selection = &listing->selection;
    const struct wh_counting *counting = &listing->counting;
    wh_text_put(text, WH_STYLE_BOLD, "whoheld functions: ");
    if (selection->counted) {
        wh_text_line(text, WH_STYLE_PLAIN, 0, "every call%s",
                     counting->whole_run ? ""
                                         : " within whoheld.profile(); --sampled shows the rest");
        if (!wh_is_calibrated(counting))
            wh_text_wrap(text, WH_STYLE_PLAIN, 0,
                         "The cost of counting could not be calibrated in this run, so corrected "
                         "times still include it.");
        else
            wh_text_wrap(text, WH_STYLE_PLAIN, 0,
                         "Counting costs %.0f ns a call (%.0f ns for a built-in), as calibrated in "
                         "this run. Corrected times leave that out, and ~ marks those that are "
                         "uncertain because it was most of the time.",
                         wh_whole_cost_ns(counting->python), wh_whole_cost_ns(counting->builtin));
    } else {
        wh_text_line(text, WH_STYLE_PLAIN, 0, "%s, estimated from samples",
                     selection->caused ? "the wait that each caused" : "wall-clock time");
    }
    if (selection->states == (selection->caused ? WH_WAIT_STATES : WH_EVERY_STATE))
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int state = 0; state < WH_STATES; state++) {
        if (selection->states & WH_STATE_BIT(state))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", wh_state_name(state));
    }
    wh_text_wrap(text, WH_STYLE_PLAIN, 0, "Only time in %s.", names->str);
}

bool wh_write_functions_text(const struct wh_listing *listing, bool colour, FILE *stream,
                             GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {out, {.colour = colour}, isatty(fileno(stream))};
    put_source(&text, listing);
    wh_text_notices(&text, listing->recording);
    WH_EACH_IN (struct wh_listing_page, page, listing->pages)
        put_page(&text, page, listing);
    wh_text_overhead(&text, listing->recording);
    return wh_text_write(&text, stream, error);
}

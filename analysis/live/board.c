#include "analysis/live/board.h"

#include "analysis/findings/parties.h"
#include "analysis/findings/unexplained.h"
#include "analysis/live/figures.h"
#include "analysis/live/rows.h"
#include "analysis/model/words.h"

enum {
    MOST_CULPRITS = 2,
    MOST_NOTICES = 3,
};

static void add_culprit(struct wh_board_section *section, const char *name, const char *doing,
                        const struct wh_stack *stack)
{
    g_autofree char *place = wh_stack_describe(stack);
    g_autofree char *line = g_strdup_printf("%s %s at %s", name, doing, place);
    wh_cell_text(section, line);
}

static void add_finding_details(struct wh_board_section *section, guint index)
{
    g_autoptr(GString) out = g_string_new(NULL);
    wh_text_finding(&(struct wh_text){out, {.unwrapped = true}, .on_terminal = true},
                    section->report->findings->pdata[index], 0);
    g_auto(GStrv) lines = g_strsplit(g_strstrip(out->str), "\n", 0);
    for (char **line = lines; *line; line++)
        wh_detail(section, line == lines ? WH_STYLE_BOLD : WH_STYLE_PLAIN, "%s", *line);
    const struct wh_finding *finding = section->report->findings->pdata[index];
    WH_EACH_IN (const struct wh_edge, edge, finding->edges) {
        if (edge->want_stack)
            wh_detail_stack(section, edge->want_stack, "The stack of %s:", edge->actor->name);
    }
    const struct wh_parties *sides[] = {&finding->culprits, &finding->victims};
    for (size_t i = 0; i < G_N_ELEMENTS(sides) && !finding->edges->len; i++) {
        const struct wh_party *worst = sides[i]->list->len ? wh_party_at(sides[i], 0) : NULL;
        if (worst)
            wh_detail_stack(section, worst->native_stack ?: worst->stack,
                            "The stack of the %s %s:", i ? "victim" : "culprit",
                            worst->actor->name);
    }
}

static void add_finding(struct wh_board_section *section, guint index)
{
    const struct wh_finding *finding = section->report->findings->pdata[index];
    g_autofree char *name =
        g_strconcat(finding->kind, " ", finding->resource ? finding->resource->label : "", NULL);
    wh_row_begin(section, finding->process, name,
                 wh_is_hang(finding->kind) ? WH_STYLE_BAD : WH_STYLE_WARNING);
    g_autofree char *where = section->report->recording->processes->len > 1
                                 ? g_strdup_printf(" in process %u", finding->process->pid)
                                 : g_strdup("");
    g_autofree char *summary = g_strconcat(finding->kind, where, ": ", finding->summary, NULL);
    wh_cell_text(section, summary);
    WH_EACH_IN (const struct wh_edge, edge, finding->edges) {
        if (edge->want_stack && json_array_size(section->cells) <= MOST_CULPRITS)
            add_culprit(section, edge->actor->name, "waits", edge->want_stack);
    }
    const struct wh_stack *shown = NULL;
    WH_EACH_IN (const struct wh_party, culprit, finding->culprits.list) {
        const struct wh_stack *frame = wh_stack_user_frame(culprit->stack);
        if (finding->edges->len || !frame || wh_line_equal(frame, shown) ||
            json_array_size(section->cells) > MOST_CULPRITS)
            continue;
        add_culprit(section, culprit->actor->name, "was", culprit->stack);
        shown = frame;
    }
    if (section->with_details)
        add_finding_details(section, index);
}

static json_t *findings_section(struct wh_board_section *section)
{
    const struct wh_report *report = section->report;
    wh_section_begin(section, &(struct wh_board_column){"Findings", true, 0}, 1, 0);
    for (guint i = 0; i < report->findings->len; i++)
        add_finding(section, i);
    g_autoptr(wh_unexplained) unexplained = wh_unexplained_of(report->recording, report->findings);
    g_autofree char *words =
        g_strconcat(wh_say_no_findings(report->recording), unexplained->matters ? " " : NULL,
                    unexplained->summary, NULL);
    bool in_doubt = report->recording->partial || unexplained->matters;
    json_object_set_new(section->json, "if_empty",
                        json_pack("{so si}", "text", wh_escaped_json(words), "style",
                                  in_doubt ? WH_STYLE_PLAIN : WH_STYLE_GOOD));
    return wh_section_end(section);
}

static void add_loop(struct wh_board_section *section, const struct wh_loop *loop)
{
    g_autofree char *note = wh_loop_describe(loop);
    g_autofree char *place = wh_frame_place(loop->stack);
    g_autofree char *name = g_strdup_printf("%u %s", loop->thread->id, place);
    const struct wh_stack *stack = wh_where_loop_lags(loop);
    wh_row_begin(section, loop->thread->process, name,
                 note || loop->long_callbacks->len ? WH_STYLE_WARNING : WH_STYLE_PLAIN);
    wh_cell_text(section, loop->thread->name);
    wh_cell_duration(section, loop->deafness.longest_ns);
    wh_cell_share(section, loop->deaf_ns, loop->deaf_ns + loop->listening_ns);
    if (loop->thread->process->from_outside) {
        wh_cell_unknown(section);
        wh_cell_unknown(section);
    } else {
        wh_cell_duration(section, loop->deafness.p99_ns);
        wh_cell_count(section, loop->turns);
    }
    wh_cells_of_stack(section, stack);

    wh_detail(section, WH_STYLE_BOLD, "The event loop of %s", loop->thread->name);
    if (note)
        wh_detail(section, WH_STYLE_PLAIN, "%s", note);
    if (stack)
        wh_detail_stack(section, stack, "Where it was while it could not listen:");
    wh_detail_stack(section, loop->stack, "Where it listens:");
}

static json_t *loops_section(struct wh_board_section *section)
{
    static const struct wh_board_column columns[] = {
        {"Event loops", true, 9}, {"longest lag", false, 7}, {"busy", false, 6},
        {"p99 lag", false, 4},    {"turns", false, 2},       {"at", true, 8},
        {"in", true, 1},
    };
    wh_section_begin(section, columns, G_N_ELEMENTS(columns), 1);
    WH_EACH (const struct wh_process, process, section->report->recording->processes) {
        WH_EACH (const struct wh_loop, loop, process->loops)
            add_loop(section, loop);
    }
    return wh_section_end(section);
}

/* One of each kind. That figures are estimates is said apart. */
static json_t *notices_of(const struct wh_recording *recording)
{
    json_t *notices = json_array();
    g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(kinds, "estimated");
    WH_EACH_IN (const struct wh_notice, notice, recording->notices) {
        if (json_array_size(notices) < MOST_NOTICES &&
            g_hash_table_add(kinds, (void *)notice->kind))
            json_array_append_new(notices, wh_escaped_json(notice->message));
    }
    return notices;
}

json_t *wh_board_of(const struct wh_report *report, bool with_details)
{
    const struct wh_recording *recording = report->recording;
    const struct wh_process *first = recording->processes->pdata[0];
    g_autofree char *command = wh_describe_command(first);
    g_autofree char *extent = g_strdup_printf(
        "last %s, %s thread%s in %s process%s%s", wh_duration(recording->duration_ns).text,
        wh_count(recording->threads).text, wh_plural(recording->threads, "s"),
        wh_count(recording->processes->len).text, wh_plural(recording->processes->len, "es"),
        recording->partial ? ", incomplete" : "");
    struct wh_board_section section = {report, .with_details = with_details};
    json_t *sections = json_array();
    json_t *(*const makers[])(struct wh_board_section *) = {
        findings_section, wh_threads_section, wh_locks_section, wh_queues_section, loops_section};
    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++)
        json_array_append_new(sections, makers[i](&section));
    return json_pack("{ss so sb so so}", "extent", extent, "command", wh_escaped_json(command),
                     "estimated", recording->estimated, "notices", notices_of(recording),
                     "sections", sections);
}

/* The text report: what is missing, the findings, then each process. */
#include "analysis/output/text.h"

#include "analysis/model/each.h"
#include "analysis/model/overhead.h"
#include "analysis/model/source.h"
#include "analysis/model/verdict.h"
#include "analysis/model/words.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_NOTICES_OF_A_KIND = 3,
    MOST_PROCESSES = 12,
    MOST_BRIEF_PROCESSES = 8,
};

const char *wh_text_source(const struct wh_text *text, const struct wh_stack *frame)
{
    return text->on_terminal ? wh_stack_source(frame) : wh_stack_quote(frame);
}

static void put_title(struct wh_text *text, const struct wh_recording *recording)
{
    g_autofree char *hosts =
        recording->hosts > 1 ? g_strdup_printf(" on %u hosts", recording->hosts) : NULL;
    wh_text_put(text, WH_STYLE_BOLD, "whoheld report: ");
    wh_text_line(text, WH_STYLE_PLAIN, 0, "%s, %s thread%s in %s process%s%s",
                 wh_duration(recording->duration_ns).text, wh_count(recording->threads).text,
                 wh_plural(recording->threads, "s"), wh_count(recording->processes->len).text,
                 wh_plural(recording->processes->len, "es"), hosts ?: "");
}

void wh_text_notices(struct wh_text *text, const struct wh_recording *recording)
{
    g_autofree char *window = wh_recording_describe_window(recording);
    if (window)
        wh_text_wrap(text, WH_STYLE_PLAIN, 0, "%s", window);
    if (recording->partial)
        wh_text_line(text, WH_STYLE_BAD, 0, "This report is partial: the trace is incomplete.");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint left_out = 0;
    WH_EACH_IN (struct wh_notice, notice, recording->notices) {
        gsize before = GPOINTER_TO_SIZE(g_hash_table_lookup(seen, notice->kind));
        g_hash_table_insert(seen, (void *)notice->kind, GSIZE_TO_POINTER(before + 1));
        if (before >= MOST_NOTICES_OF_A_KIND && !text->options.unfold) {
            left_out++;
            continue;
        }
        wh_text_put(text, WH_STYLE_WARNING, "! ");
        wh_text_wrap(text, WH_STYLE_WARNING, 2, "%s", notice->message);
    }
    if (left_out)
        wh_text_line(text, WH_STYLE_WARNING, 0, "! And %s more like these (--unfold lists them).",
                     wh_count(left_out).text);
}

char *wh_describe_command(const struct wh_process *process)
{
    GString *command = g_string_new(NULL);
    WH_EACH (const char, argument, process->argv) {
        const char *name =
            argument[0] == '/' && !strchr(argument, ' ') ? strrchr(argument, '/') + 1 : "";
        g_string_append_printf(command, "%s%s", command->len ? " " : "", *name ? name : argument);
    }
    return g_string_free(command, FALSE);
}

static void put_process_title(struct wh_text *text, const struct wh_process *process, int indent)
{
    g_autoptr(GString) facts = g_string_new(NULL);
    if (process->recording->hosts > 1)
        g_string_append_printf(facts, " on %s", process->host);
    if (*process->name)
        g_string_append_printf(facts, ", %s", process->name);
    g_string_append_printf(facts, " (Python %s%s",
                           *process->python ? process->python : "of unknown version",
                           process->free_threaded ? "t" : "");
    if (process->recording->processes->len > 1 && !process->recording->options.is_dump)
        g_string_append_printf(facts, ", %s",
                               wh_duration(process->end_ns - process->start_ns).text);
    if (process->forked)
        g_string_append_printf(facts, ", forked from %u",
                               process->forked_from ? process->forked_from->pid
                                                    : process->parent_pid);
    if (process->ending == WH_ENDING_EXEC)
        g_string_append(facts, ", until exec");
    g_autofree char *command = wh_describe_command(process);
    wh_text_line(text, indent ? WH_STYLE_PLAIN : WH_STYLE_BOLD, indent, "Process %u%s): %s",
                 process->pid, facts->str, command);
}

void wh_text_process_heading(struct wh_text *text, const struct wh_process *process)
{
    wh_text_end_line(text);
    for (int column = 0; process->recording->processes->len > 1 && column < WH_TEXT_WIDTH; column++)
        g_string_append(text->out, column + 1 < WH_TEXT_WIDTH ? "═" : "═\n");
    put_process_title(text, process, 0);
}

static void put_process(struct wh_text *text, const struct wh_process *process)
{
    g_autoptr(wh_crews) crews = wh_crews_of(process, text->options.unfold);
    wh_text_process_heading(text, process);
    wh_text_verdicts(text, process);
    wh_text_threads(text, crews);
    wh_text_loops(text, process);
    wh_text_tasks(text, crews);
    wh_text_locks(text, process);
    wh_text_queues(text, process);
    wh_text_blockages(text, crews);
}

static void put_processes(struct wh_text *text, const struct wh_recording *recording)
{
    g_autoptr(GPtrArray) brief = g_ptr_array_new();
    g_autoptr(GHashTable) detailed =
        wh_most_telling_processes(recording, text->options.unfold ? G_MAXUINT : MOST_PROCESSES);
    WH_EACH (struct wh_process, process, recording->processes) {
        if (g_hash_table_contains(detailed, process))
            put_process(text, process);
        else
            g_ptr_array_add(brief, process);
    }
    if (!brief->len)
        return;
    wh_text_heading(text, "Quieter processes", "--unfold shows their tables");
    for (guint i = 0; i < MIN(brief->len, MOST_BRIEF_PROCESSES); i++)
        put_process_title(text, brief->pdata[i], 2);
    if (brief->len > MOST_BRIEF_PROCESSES)
        wh_text_line(text, WH_STYLE_DIM, 2, "and %s more",
                     wh_count(brief->len - MOST_BRIEF_PROCESSES).text);
}

void wh_text_overhead(struct wh_text *text, const struct wh_recording *recording)
{
    struct wh_overhead overhead = wh_overhead_of(recording);
    if (recording->estimated && !overhead.hooks_ns) {
        wh_text_end_line(text);
        wh_text_wrap(text, WH_STYLE_DIM, 0,
                     "Sampling took %s of CPU time, outside the program, which was never paused.",
                     wh_duration(overhead.background_ns).text);
        return;
    }
    g_autofree char *calls =
        overhead.calls_ns ? g_strdup_printf(", calls %s", wh_duration(overhead.calls_ns).text)
                          : NULL;
    wh_text_end_line(text);
    wh_text_wrap(
        text, WH_STYLE_DIM, 0,
        "Estimated tracer overhead: %.0f%% to %.0f%% of the run (background %s, hooks %s%s).",
        floor(100 * overhead.least_share), ceil(100 * overhead.most_share),
        wh_duration(overhead.background_ns).text, wh_duration(overhead.hooks_ns).text, calls ?: "");
}

bool wh_write_text(const struct wh_report *report, const struct wh_text_options *options,
                   FILE *stream, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct wh_text text = {out, *options, isatty(fileno(stream))};
    put_title(&text, report->recording);
    wh_text_notices(&text, report->recording);
    wh_text_findings(&text, report);
    wh_text_requests(&text, report->recording);
    wh_text_critical_path(&text, report->critical_path);
    put_processes(&text, report->recording);
    wh_text_timers(&text, report->recording);
    wh_text_overhead(&text, report->recording);
    return wh_text_write(&text, stream, error);
}

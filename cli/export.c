#include "analysis/export/export.h"

#include "analysis/model/each.h"
#include "analysis/output/stream.h"
#include "analysis/progress.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/message.h"
#include "cli/selection.h"
#include "cli/verbatim.h"
#include "cli/window.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_NOTICES = 5
};

#define ADDRESS(name) &wh_##name##_format,
static const struct wh_format *const formats[] = {WH_EACH_FORMAT(ADDRESS)};

static char *format_name, *output;
static gboolean merge_threads, verbatim;

static const GOptionEntry options[] = {
    {"format", 0, 0, G_OPTION_ARG_STRING, &format_name, "One of the formats below", "FORMAT"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
     "The file, - for stdout, or the folder for pstats", "PATH"},
    WH_WINDOW_OPTIONS,
    WH_SELECTION_OPTIONS,
    {"merge-threads", 0, 0, G_OPTION_ARG_NONE, &merge_threads, "Make one profile of all threads",
     NULL},
    WH_SHOW_VERBATIM_OPTION(verbatim),
    G_OPTION_ENTRY_NULL,
};

static void list_choices(const char *option, GArray *choices)
{
    wh_selection_list_choices(option, choices);
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && g_str_equal(option, "format"); i++)
        wh_add_choice(choices, formats[i]->name, formats[i]->summary);
}

static const struct wh_format *find_format(void)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (format_name && g_ascii_strcasecmp(format_name, formats[i]->name) == 0)
            return formats[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i]->name);
    }
    if (format_name)
        wh_usage_error("'%s' is not a format. --format takes one of: %s.", format_name, names->str);
    else
        wh_usage_error("give --format, one of: %s.", names->str);
    return NULL;
}

static bool refuse_output(GError **error)
{
    return wh_fail(error, WH_CLI_FAILED, "cannot write %s: %s. Give -o a file that you can write.",
                   output, g_strerror(errno));
}

static bool write_file(const struct wh_format *format, const struct wh_export *export,
                       GError **error)
{
    FILE *stream = g_str_equal(output, "-") ? stdout : fopen(output, "we");
    if (!stream)
        return refuse_output(error);
    wh_begin_output(stream);
    bool made = format->write(export, stream, error);
    bool lost = ferror(stream);
    lost |= fclose(stream) != 0;
    return made && (!lost || refuse_output(error));
}

/* A profile has no place for notices, so they are said here. */
static void explain_profile(const struct wh_format *format, const struct wh_export *export)
{
    const struct wh_recording *recording = export->report->recording;
    for (guint i = 0; i < MIN(recording->notices->len, MOST_NOTICES); i++)
        wh_say("%s", g_array_index(recording->notices, struct wh_notice, i).message);
    if (recording->notices->len > MOST_NOTICES)
        wh_say("'whoheld report --unfold' lists more notices.");

    bool sampled = false;
    bool whole_run = true;
    WH_EACH (struct wh_thread_stacks, stacks, export->chosen) {
        sampled |= stacks->weights->len > 0;
        whole_run &= !stacks->calls->len || stacks->thread->process->counting.whole_run;
    }
    if (export->selection.counted)
        wh_say("wrote %s from every call%s.", output,
               whole_run ? "" : " within whoheld.profile(); --sampled covers the rest");
    else if (!sampled)
        wh_say("%s is an empty profile: the chosen threads have no such time.", output);
    else if (format->can_count)
        wh_say("wrote %s from samples: times are estimates, and ncalls counts samples. 'whoheld "
               "run --calls' counts calls.",
               output);
}

static bool export_traces(const struct wh_format *format, const char *const *folders,
                          GError **error)
{
    struct wh_analysis_options analysis = {.keep_timeline = format->needs_timeline,
                                           .verbatim = verbatim,
                                           .native = wh_wants_native,
                                           .window = wh_window};
    g_autoptr(wh_report) report = wh_analyse(folders, &analysis, error);
    if (!report)
        return false;
    g_autoptr(GPtrArray) chosen = NULL;
    if (format->is_profile) {
        wh_selection.sampled |= !format->can_count;
        wh_selection.by_resource = format->names_resources;
        chosen = wh_select_stacks(report->recording, &wh_selection, error);
        if (!chosen || !wh_settle_source(&wh_selection, chosen, error))
            return false;
    }
    wh_progress_show("writing", 0, 0);
    const struct wh_export export = {report, wh_selection, chosen, merge_threads};
    if (!(format->write ? write_file(format, &export, error)
                        : format->write_folder(&export, output, error)))
        return false;
    g_autofree char *window = wh_recording_describe_window(report->recording);
    if (window)
        wh_say("%s", window);
    if (report->recording->partial)
        wh_say("the trace is incomplete, so this export is partial. 'whoheld report' says why.");
    if (format->is_profile)
        explain_profile(format, &export);
    return true;
}

static int export_main(char **operands)
{
    const struct wh_format *format = find_format();
    if (!format)
        return WH_EXIT_USAGE;
    if (!output || !*output)
        return wh_usage_error("say where to write, with -o PATH.");
    if (!format->write && g_str_equal(output, "-"))
        return wh_usage_error("%s is several files, so give -o a folder.", format->name);
    if (format->is_binary && g_str_equal(output, "-") && isatty(STDOUT_FILENO))
        return wh_usage_error("%s is not text, so give -o a file, or use a pipe.", format->name);
    if (!format->is_profile && (wh_selection_given() || merge_threads))
        return wh_usage_error(
            "%s shows every thread and state, so give only --format, -o, --from and --to.",
            format->name);
    const char *conflict = wh_selection_finish();
    if (conflict)
        return wh_usage_error("%s", conflict);
    g_autoptr(GError) error = NULL;
    if (!export_traces(format, (const char *const *)operands, &error))
        return wh_say_error(error, EXIT_FAILURE);
    return EXIT_SUCCESS;
}

const struct wh_command wh_command_export = {
    .name = "export",
    .brief = "Write a trace in a format that other tools open",
    .usage = "DIR... --format FORMAT -o PATH",
    .takes = WH_TAKES_TRACES,
    .summary = "Writes a recording in a format that other tools open.",
    .examples = "  whoheld export trace --format html -o report.html\n"
                "  whoheld export trace --format collapsed --state gil_held -o gil.txt\n"
                "  whoheld export trace --format pprof --caused -o culprits.pb.gz\n",
    .options = options,
    .list_choices = list_choices,
    .main = export_main,
};

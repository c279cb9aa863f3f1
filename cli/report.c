#include "analysis/output/output.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/recording/profiling.h"
#include "cli/verbatim.h"
#include "cli/window.h"

#include <stdlib.h>

static gboolean as_json, unfold, verbatim;

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every figure as JSON", NULL},
    {"unfold", 0, 0, G_OPTION_ARG_NONE, &unfold,
     "Give every thread, lock, queue and process its own row", NULL},
    WH_WINDOW_OPTIONS,
    WH_COMPARE_OPTION,
    WH_SHOW_VERBATIM_OPTION(verbatim),
    G_OPTION_ENTRY_NULL,
};

static bool report_on(const char *const *folders, GError **error)
{
    struct wh_analysis_options analysis = {.verbatim = verbatim, .window = wh_window};
    g_autoptr(wh_report) report = wh_analyse(folders, &analysis, error);
    if (!report)
        return false;
    if (as_json)
        return wh_write_json(report, stdout, error);
    struct wh_text_options options = {
        .unfold = unfold, .colour = wh_wants_colour(stdout), .compare = wh_profiling.compare};
    return wh_write_text(report, &options, stdout, error);
}

static int report_main(char **operands)
{
    g_autoptr(GError) error = NULL;
    if (report_on((const char *const *)operands, &error))
        return EXIT_SUCCESS;
    return wh_say_error(error, EXIT_FAILURE);
}

const struct wh_command wh_command_report = {
    .name = "report",
    .brief = "Report on recorded traces",
    .usage = "DIR...",
    .takes = WH_TAKES_TRACES,
    .summary = "Reports who waited, for what, and who held it. Every trace under each DIR is\n"
               "merged into one report.",
    .examples = "  whoheld report trace\n"
                "  whoheld report trace --from 600 --to 610\n"
                "  whoheld report host-a host-b --json\n",
    .options = options,
    .main = report_main,
};

#include "analysis/output/output.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/recording/profiling.h"

#include <stdlib.h>

static gboolean as_json, unfold;

static const struct wh_command_help help = {
    .operands = "DIR...",
    .summary = "Report who waited, for what, and who held it. Every trace under each DIR is "
               "merged into one report.",
    .examples = "  whoheld report trace\n"
                "  whoheld report host-a host-b --json\n",
    .options =
        (const GOptionEntry[]){
            {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every figure as JSON", NULL},
            {"unfold", 0, 0, G_OPTION_ARG_NONE, &unfold,
             "Give every thread, lock, queue and process its own row", NULL},
            WH_COMPARE_OPTION,
            {0},
        },
};

static bool report_on(const char *const *folders, GError **error)
{
    g_autoptr(wh_report) report = wh_analyse(folders, NULL, error);
    if (!report)
        return false;
    if (as_json)
        return wh_write_json(report, stdout, error);
    struct wh_text_options options = {
        .unfold = unfold, .colour = wh_wants_colour(stdout), .compare = wh_profiling.compare};
    return wh_write_text(report, &options, stdout, error);
}

int wh_command_report(int argc, char **argv)
{
    if (!wh_parse_options(&help, &argc, &argv))
        return WH_EXIT_USAGE;
    if (argc < 2)
        return wh_usage_error(
            "name a trace's folder. 'whoheld run -o DIR python app.py' records one.");
    g_autoptr(GError) error = NULL;
    if (report_on((const char *const *)argv + 1, &error))
        return EXIT_SUCCESS;
    wh_say("%s", error->message);
    return EXIT_FAILURE;
}

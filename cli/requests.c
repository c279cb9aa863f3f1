#include "analysis/output/output.h"
#include "analysis/requests/digest.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/message.h"
#include "cli/verbatim.h"
#include "cli/window.h"

#include <stdlib.h>

enum {
    SLOWEST_IN_TEXT = 5,
    SLOWEST_IN_JSON = 20,
    UNSET = G_MININT,
};

static gboolean as_json, verbatim;
static struct wh_digest_options digest_options = {.slowest = UNSET};

static const GOptionEntry options[] = {
    WH_WINDOW_OPTIONS,
    {"slowest", 0, 0, G_OPTION_ARG_INT, &digest_options.slowest,
     "Tell the story of the N slowest (default: 5, or 20 in JSON)", "N"},
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &digest_options.name,
     "Only requests whose name has this text or regular expression", "PATTERN"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every figure as JSON", NULL},
    WH_SHOW_VERBATIM_OPTION(verbatim),
    G_OPTION_ENTRY_NULL,
};

static bool show_requests(const char *const *folders, GError **error)
{
    struct wh_analysis_options analysis = {.verbatim = verbatim, .window = wh_window};
    g_autoptr(wh_report) report = wh_analyse(folders, &analysis, error);
    if (!report)
        return false;
    if (report->recording->estimated && !report->recording->requests.were_wanted)
        return wh_fail(error, WH_CLI_FAILED,
                       "this trace has no requests, since it was sampled from outside. Start the "
                       "program with 'whoheld run --requests'.");
    if (!report->recording->requests.were_wanted)
        return wh_fail(error, WH_CLI_FAILED,
                       "this trace has no requests, since it was recorded without --requests. Use "
                       "'whoheld run --requests' or 'whoheld record --requests'.");
    g_autoptr(wh_digest) digest = wh_digest_new(report->recording, &digest_options);
    return as_json ? wh_write_requests_json(digest, stdout, error)
                   : wh_write_requests_text(digest, wh_wants_colour(stdout), stdout, error);
}

static int requests_main(char **operands)
{
    if (digest_options.slowest == UNSET)
        digest_options.slowest = as_json ? SLOWEST_IN_JSON : SLOWEST_IN_TEXT;
    if (digest_options.slowest < 0)
        return wh_usage_error("--slowest takes a number of requests, or 0 for none.");
    g_autoptr(GError) error = NULL;
    if (!show_requests((const char *const *)operands, &error))
        return wh_say_error(error, EXIT_FAILURE);
    return EXIT_SUCCESS;
}

const struct wh_command wh_command_requests = {
    .name = "requests",
    .brief = "Tell why the slow requests were slow",
    .usage = "DIR...",
    .takes = WH_TAKES_TRACES,
    .summary =
        "Lists the requests of a trace that was recorded with --requests, says what the slow\n"
        "ones spent that the median ones did not, and tells the story of the slowest.",
    .examples = "  whoheld run --requests -o trace gunicorn --threads 8 shop:app\n"
                "  whoheld requests trace\n"
                "  whoheld requests trace --name 'GET /orders' --slowest 10\n",
    .options = options,
    .main = requests_main,
};

#include "analysis/output/output.h"
#include "analysis/profile/listing.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/message.h"
#include "cli/selection.h"
#include "cli/verbatim.h"
#include "cli/window.h"

#include <stdlib.h>

enum {
    ROWS_OF_TEXT = 25,
    UNSET = G_MININT,
};

static const struct {
    const char *name;
    enum wh_sort sort;
} sort_keys[] = {
    {"self", WH_SORT_SELF},
    {"tottime", WH_SORT_SELF},
    {"time", WH_SORT_SELF},
    {"cumulative", WH_SORT_CUMULATIVE},
    {"cumtime", WH_SORT_CUMULATIVE},
    {"corrected", WH_SORT_CORRECTED},
    {"corrected_cumulative", WH_SORT_CORRECTED_CUMULATIVE},
    {"calls", WH_SORT_CALLS},
    {"ncalls", WH_SORT_CALLS},
    {"name", WH_SORT_NAME},
};

static gboolean as_json, verbatim;
static struct wh_listing_options listing_options = {.sort = WH_SORT_CORRECTED, .limit = UNSET};

static gboolean parse_sort(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                           GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(value, -1), "-", '_');
    for (size_t i = 0; i < G_N_ELEMENTS(sort_keys); i++) {
        if (g_str_equal(name, sort_keys[i].name)) {
            listing_options.sort = (int)sort_keys[i].sort;
            return true;
        }
    }
    listing_options.sort = wh_state_named(name);
    return listing_options.sort < WH_STATES ||
           wh_fail(error, WH_CLI_FAILED,
                   "%s takes self, cumulative, corrected, corrected_cumulative, calls, name, or a "
                   "state such as gil_wait, not '%s'.",
                   option, value);
}

static void list_choices(const char *option, GArray *choices)
{
    bool is_sort = g_str_equal(option, "sort");
    for (size_t i = 0; i < G_N_ELEMENTS(sort_keys) && is_sort; i++)
        wh_add_choice(choices, sort_keys[i].name, NULL);
    wh_selection_list_choices(is_sort ? "state" : option, choices);
}

static const GOptionEntry options[] = {
    WH_WINDOW_OPTIONS,
    WH_SELECTION_OPTIONS,
    {"per-thread", 0, 0, G_OPTION_ARG_NONE, &listing_options.per_thread, "Give each thread a table",
     NULL},
    {"sort", 0, 0, G_OPTION_ARG_CALLBACK, parse_sort,
     "self (tottime), cumulative (cumtime), corrected, corrected_cumulative, calls "
     "(ncalls), name, or a state",
     "KEY"},
    {"filter", 0, 0, G_OPTION_ARG_FILENAME, &listing_options.filter,
     "Only functions whose name or file has this text or regular expression", "PATTERN"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &listing_options.limit,
     "At most N rows; 0 for all (default: 25, or all in JSON)", "N"},
    {"callers", 0, 0, G_OPTION_ARG_NONE, &listing_options.with_callers,
     "Show who called each function", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every figure as JSON", NULL},
    WH_SHOW_VERBATIM_OPTION(verbatim),
    G_OPTION_ENTRY_NULL,
};

static bool list_functions(const char *const *folders, GError **error)
{
    struct wh_analysis_options analysis = {
        .verbatim = verbatim, .native = wh_wants_native, .window = wh_window};
    g_autoptr(wh_report) report = wh_analyse(folders, &analysis, error);
    g_autoptr(GPtrArray) chosen =
        report ? wh_select_stacks(report->recording, &wh_selection, error) : NULL;
    if (!chosen || !wh_settle_source(&wh_selection, chosen, error))
        return false;
    if (listing_options.sort == WH_SORT_CALLS && !wh_selection.counted)
        return wh_fail(
            error, WH_CLI_FAILED,
            "samples do not count calls. To sort by calls, record with 'whoheld run "
            "--calls', and leave out --sampled, --lines, --state, --native and --caused.");
    g_autoptr(wh_listing) listing =
        wh_listing_new(report->recording, chosen, &wh_selection, &listing_options);
    return as_json ? wh_write_functions_json(listing, stdout, error)
                   : wh_write_functions_text(listing, wh_wants_colour(stdout), stdout, error);
}

static int functions_main(char **operands)
{
    if (listing_options.limit == UNSET)
        listing_options.limit = as_json ? 0 : ROWS_OF_TEXT;
    if (listing_options.limit < 0)
        return wh_usage_error("--limit takes a number of rows, or 0 for all.");
    wh_selection.sampled |= listing_options.sort < WH_STATES;
    const char *conflict = wh_selection_finish();
    if (conflict)
        return wh_usage_error("%s", conflict);
    g_autoptr(GError) error = NULL;
    if (!list_functions((const char *const *)operands, &error))
        return wh_say_error(error, EXIT_FAILURE);
    return EXIT_SUCCESS;
}

const struct wh_command wh_command_functions = {
    .name = "functions",
    .brief = "List the functions in which the time went",
    .usage = "DIR...",
    .takes = WH_TAKES_TRACES,
    .summary = "Lists the functions in which the time went: from every call if the trace was\n"
               "recorded with --calls, and otherwise from samples.",
    .examples = "  whoheld functions trace --thread worker-1 --sort cumulative\n"
                "  whoheld functions trace --state gil_held --lines\n"
                "  whoheld functions trace --caused\n",
    .options = options,
    .list_choices = list_choices,
    .main = functions_main,
};

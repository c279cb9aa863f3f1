#include "analysis/diff/diff.h"

#include "cli/commands.h"
#include "cli/error.h"
#include "cli/message.h"

#include <stdlib.h>
#include <string.h>

/* As diff(1) has them. */
enum {
    EXIT_REGRESSED = 1,
    EXIT_TROUBLE = 2,
};

static gboolean as_json, unfold;
static char **before_paths, **after_paths;
static struct wh_diff_options diff_options = {.threshold_percent = -1, .noise_ns = -1};

/* A number from 0 up, with or without its unit; negative if it is none. */
static double amount_of(const char *text, const char *unit)
{
    char *end = NULL;
    double amount = g_ascii_strtod(text, &end);
    bool valid = end != text && (!*end || g_str_equal(end + (*end == ' '), unit));
    return valid && amount <= 1e12 ? amount : -1;
}

static gboolean parse_threshold(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                                GError **error)
{
    diff_options.threshold_percent = amount_of(value, "%");
    return diff_options.threshold_percent >= 0 ||
           wh_fail(error, WH_CLI_FAILED, "%s takes a percentage, such as 20, not '%s'.", option,
                   value);
}

static gboolean parse_noise(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                            GError **error)
{
    double ms = amount_of(value, "ms");
    if (ms < 0)
        return wh_fail(error, WH_CLI_FAILED, "%s takes milliseconds, such as 50, not '%s'.", option,
                       value);
    diff_options.noise_ns = (int64_t)(ms * 1e6);
    return true;
}

static gboolean parse_gate(const char *option G_GNUC_UNUSED, const char *value,
                           gpointer data G_GNUC_UNUSED, GError **error)
{
    /* A comma parts figures, unless it is in the name of a row. */
    g_auto(GStrv) figures = g_strsplit(value, ",", strchr(value, ':') ? 1 : 0);
    bool valid = wh_selector_add(&diff_options.gates, figures[0] ?: "", error);
    for (size_t i = 1; valid && figures[i]; i++)
        valid = wh_selector_add(&diff_options.gates, figures[i], error);
    return valid;
}

static gboolean parse_budget(const char *option G_GNUC_UNUSED, const char *value,
                             gpointer data G_GNUC_UNUSED, GError **error)
{
    return wh_selector_add_budget(&diff_options.budgets, value, error);
}

static const GOptionEntry options[] = {
    {"threshold", 0, 0, G_OPTION_ARG_CALLBACK, parse_threshold,
     "Exit with status 1 if a cost grew by more than this", "PERCENT"},
    {"noise", 0, 0, G_OPTION_ARG_CALLBACK, parse_noise,
     "Ignore changes of up to this (default: measured in the recordings)", "MS"},
    {"gate", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_gate,
     "Apply the threshold only to this, such as p99 or locks.wait:NAME (repeatable)", "FIGURE"},
    {"budget", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, parse_budget,
     "Exit with status 1 if AFTER exceeds this, such as p99=20ms (repeatable)", "FIGURE=MOST"},
    {"accept", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &diff_options.accepted,
     "Let this finding pass: its kind, lock or name, with * (repeatable)", "FINDING"},
    {"before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &before_paths,
     "One of several recordings for BEFORE (repeatable)", "PATH"},
    {"after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &after_paths,
     "One of several recordings for AFTER (repeatable)", "PATH"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print every figure as JSON", NULL},
    {"unfold", 0, 0, G_OPTION_ARG_NONE, &unfold, "List what hardly changed, too", NULL},
    G_OPTION_ENTRY_NULL,
};

static int diff_main(char **operands)
{
    /* Operands stand for the sides that have no option. */
    if (g_strv_length(operands) != (guint)(!before_paths + !after_paths))
        return wh_usage_error("name two traces or saved reports, as in: whoheld diff before after. "
                              "For several a side, give each its own --before or --after.");
    if (diff_options.gates && diff_options.threshold_percent < 0)
        return wh_usage_error("--gate chooses what --threshold applies to, so give that too.");
    char *one_before[] = {operands[0], NULL};
    char *one_after[] = {operands[!before_paths], NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(wh_diff) diff =
        wh_diff_new((const char *const *)(before_paths ?: one_before),
                    (const char *const *)(after_paths ?: one_after), diff_options, &error);
    struct wh_text_options options = {.unfold = unfold, .colour = wh_wants_colour(stdout)};
    if (!diff || !(as_json ? wh_write_diff_json(diff, stdout, &error)
                           : wh_write_diff_text(diff, &options, stdout, &error)))
        return wh_say_error(error, EXIT_TROUBLE);
    return diff->regressions ? EXIT_REGRESSED : EXIT_SUCCESS;
}

const struct wh_command wh_command_diff = {
    .name = "diff",
    .brief = "Compare two traces, or saved reports",
    .usage = "BEFORE AFTER",
    .takes = WH_TAKES_FILES,
    .summary = "Compares two recordings. Each is a trace's folder, or a file that 'whoheld report\n"
               "--json' wrote. The exit status is 1 after a regression, and 2 after an error.",
    .examples = "  whoheld diff before after\n"
                "  whoheld diff baseline.json trace --threshold 20\n"
                "  whoheld diff baseline.json trace --budget timed.p99=20ms\n",
    .options = options,
    .main = diff_main,
};

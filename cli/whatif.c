#include "analysis/output/output.h"
#include "analysis/progress.h"
#include "analysis/replay/prediction.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/message.h"
#include "cli/verbatim.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = 2000000,
    MOST_WORKERS = 100000,
};

struct asked_size {
    const char *name;
    uint32_t size;
};

static gboolean as_json, no_gil, verbatim;
static char **unlock, **faster, **workers;

/* As file names, the words stay as they were typed, whatever the locale. */
static const GOptionEntry options[] = {
    {"unlock", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &unlock,
     "Take away the lock that the report calls NAME", "NAME"},
    {"faster", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &faster, "Take that much off the time at a line",
     "FILE:LINE=PERCENT"},
    {"workers", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &workers,
     "Give an executor, a queue or a pool N workers", "NAME=N"},
    {"no-gil", 0, 0, G_OPTION_ARG_NONE, &no_gil, "Take away the GIL", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print the prediction as JSON", NULL},
    WH_SHOW_VERBATIM_OPTION(verbatim),
    G_OPTION_ENTRY_NULL,
};

/* Ends the word at its last such mark, and returns what followed; or NULL. */
static char *cut_at(char *word, char mark)
{
    char *at = strrchr(word, mark);
    if (!at || at == word)
        return NULL;
    *at = '\0';
    return at + 1;
}

static bool parse_speed_up(char *word, GArray *speed_ups, GError **error)
{
    g_autofree char *typed = g_strdup(word);
    char *percent = cut_at(word, '='), *line = cut_at(word, ':'), *end = NULL;
    double share = percent ? g_ascii_strtod(percent, &end) / 100 : 0;
    guint64 number = 0;
    if (!line || !g_ascii_string_to_unsigned(line, 10, 1, G_MAXINT, &number, NULL) || !end ||
        (*end && !g_str_equal(end, "%")) || !(share > 0 && share <= 1))
        return wh_fail(error, WH_CLI_FAILED,
                       "--faster takes FILE:LINE=PERCENT, with more than 0 and at most 100, as in "
                       "app.py:31=80, not '%s'.",
                       typed);
    g_array_append_vals(speed_ups, &(struct wh_speed_up){word, (uint32_t)number, share}, 1);
    return true;
}

static bool parse_size(char *word, GArray *sizes, GError **error)
{
    g_autofree char *typed = g_strdup(word);
    char *size = cut_at(word, '=');
    guint64 number = 0;
    if (!size || !g_ascii_string_to_unsigned(size, 10, 1, MOST_WORKERS, &number, NULL))
        return wh_fail(error, WH_CLI_FAILED,
                       "--workers takes NAME=N, with N from 1 to %d, as in pool=8, not '%s'.",
                       MOST_WORKERS, typed);
    g_array_append_vals(sizes, &(struct asked_size){word, (uint32_t)number}, 1);
    return true;
}

static bool make_change(struct wh_change_set *change, const struct wh_recording *recording,
                        const GArray *speed_ups, const GArray *sizes, GError **error)
{
    for (char **name = unlock; name && *name; name++)
        if (!wh_change_unlock(change, recording, *name, error))
            return false;
    WH_EACH_IN (const struct wh_speed_up, speed_up, speed_ups)
        if (!wh_change_speed_up(change, recording, *speed_up, error))
            return false;
    WH_EACH_IN (const struct asked_size, asked, sizes)
        if (!wh_change_resize(change, recording, asked->name, asked->size, error))
            return false;
    if (no_gil)
        wh_change_drop_gil(change);
    return true;
}

static bool predict(const char *const *folders, const GArray *speed_ups, const GArray *sizes,
                    GError **error)
{
    g_autoptr(wh_report) report =
        wh_analyse(folders, &(struct wh_analysis_options){.verbatim = verbatim}, error);
    g_autoptr(wh_change_set) change = wh_change_new();
    if (!report || !make_change(change, report->recording, speed_ups, sizes, error))
        return false;
    wh_progress_show("replaying the run as it was", 0, 0);
    g_autoptr(wh_replay) replay = wh_replay_of(report->recording, report->findings, MOST_STEPS);
    wh_progress_show("replaying the run with the change", 0, 0);
    g_autoptr(wh_prediction) prediction = wh_predict(replay, change);
    return as_json ? wh_write_prediction_json(prediction, stdout, error)
                   : wh_write_prediction_text(prediction, wh_wants_colour(stdout), stdout, error);
}

static int whatif_main(char **operands)
{
    if (!unlock && !faster && !workers && !no_gil)
        return wh_usage_error("name a change: --unlock, --faster, --workers or --no-gil.");
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) speed_ups = WH_ARRAY_OF(struct wh_speed_up);
    g_autoptr(GArray) sizes = WH_ARRAY_OF(struct asked_size);
    for (char **word = faster; word && *word; word++)
        if (!parse_speed_up(*word, speed_ups, &error))
            return wh_usage_error("%s", error->message);
    for (char **word = workers; word && *word; word++)
        if (!parse_size(*word, sizes, &error))
            return wh_usage_error("%s", error->message);
    if (predict((const char *const *)operands, speed_ups, sizes, &error))
        return EXIT_SUCCESS;
    return wh_say_error(error, EXIT_FAILURE);
}

const struct wh_command wh_command_whatif = {
    .name = "whatif",
    .brief = "Predict what a change would gain",
    .usage = "DIR...",
    .takes = WH_TAKES_TRACES,
    .summary =
        "Replays a recorded run with a change, and predicts its length and what would limit\n"
        "it then. Changes can be repeated and combined.",
    .examples = "  whoheld whatif trace --unlock cache_lock\n"
                "  whoheld whatif trace --faster app.py:31=80\n"
                "  whoheld whatif trace --workers pool=16 --no-gil --json\n",
    .options = options,
    .main = whatif_main,
};

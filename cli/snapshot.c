#include "analysis/model/each.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/lttng/daemon.h"
#include "cli/lttng/roster.h"
#include "cli/message.h"
#include "cli/recording/outcome.h"
#include "cli/verbatim.h"
#include "outside/proc.h"

#include <stdlib.h>

static const GOptionEntry options[] = {
    WH_PID_OPTION("A process that it records, if several flight recorders are on"),
    WH_OUTPUT_OPTION,
    WH_SHOW_VERBATIM_OPTION(wh_settings.verbatim),
    G_OPTION_ENTRY_NULL,
};

static bool covers(const struct wh_listed_session *listed, pid_t pid)
{
    g_autofree char *store = wh_flight_store_of(listed->name);
    return g_file_test(store, G_FILE_TEST_IS_DIR) &&
           (!pid || pid == listed->owner || wh_proc_descends_from(pid, listed->root));
}

/* The session's name. */
static char *find_flight_recorder(pid_t pid, GError **error)
{
    g_auto(GStrv) environment = wh_proc_strings(pid, "environ");
    g_autoptr(GArray) roster = wh_daemon_find(environment)
                                   ? wh_roster_list(error)
                                   : g_array_new(false, false, sizeof(struct wh_listed_session));
    if (!roster)
        return NULL;
    const char *session = NULL;
    unsigned count = 0;
    g_autoptr(GString) choices = g_string_new(NULL);
    for (guint i = 0; i < roster->len; i++) {
        const struct wh_listed_session *listed =
            &g_array_index(roster, struct wh_listed_session, i);
        if (!covers(listed, pid))
            continue;
        if (pid == listed->owner)
            return g_strdup(listed->name);
        session = listed->name;
        count++;
        g_string_append_printf(choices, "\n  whoheld snapshot --pid %d", listed->owner);
    }
    if (count == 1)
        return g_strdup(session);
    if (count > 1)
        g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                    "several flight recorders are on. Choose one:%s", choices->str);
    else
        g_set_error(error, WH_CLI_ERROR, WH_CLI_FAILED,
                    "this user has no flight recorder on%s. Start one with 'whoheld run "
                    "--flight-recorder' or 'whoheld record --flight-recorder'.",
                    pid ? " for that process" : "");
    return NULL;
}

/* Processes that ended long ago are still there, so the recording's own duration says little. */
static double seconds_covered(const struct wh_recording *recording)
{
    uint64_t longest_ns = 0;
    WH_EACH (struct wh_process, process, recording->processes)
        longest_ns = MAX(longest_ns, process->end_ns - process->start_ns);
    return (double)longest_ns / 1e9;
}

static bool report(const struct wh_folder *folder, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(wh_report) report = wh_print_report(folder, true, stdout, &failure);
    if (report) {
        wh_say("the last %.1f s are in %s", seconds_covered(report->recording), folder->path);
        return true;
    }
    if (!wh_is_empty_trace(failure)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    wh_folder_discard(folder);
    return wh_fail(error, WH_CLI_FAILED,
                   "the flight recorder holds nothing to report: no Python has run in it yet.");
}

static bool snapshot(GError **error)
{
    g_autofree char *session = find_flight_recorder(wh_settings.pid, error);
    g_autoptr(wh_folder) folder = session ? wh_folder_claim(wh_settings.output, error) : NULL;
    return folder && wh_flight_snapshot(session, folder, error) && report(folder, error);
}

static int snapshot_main(char **operands)
{
    if (operands[0])
        return wh_usage_error("unexpected '%s'. Name the folder with -o DIR.", operands[0]);
    const char *conflict = wh_settings_conflict(&wh_settings);
    if (conflict)
        return wh_usage_error("%s", conflict);
    g_autoptr(GError) error = NULL;
    if (snapshot(&error))
        return EXIT_SUCCESS;
    return wh_say_error(error, EXIT_FAILURE);
}

const struct wh_command wh_command_snapshot = {
    .name = "snapshot",
    .brief = "Write out what a flight recorder holds",
    .summary = "Writes out the last seconds that a flight recorder holds, and prints a report.\n"
               "The flight recorder carries on.",
    .examples = "  whoheld run --flight-recorder python app.py &\n"
                "  whoheld snapshot -o spike\n",
    .options = options,
    .main = snapshot_main,
};

#include "cli/commands.h"
#include "cli/message.h"
#include "cli/recording/flight.h"
#include "cli/recording/settings.h"
#include "cli/top/monitor.h"
#include "cli/top/screen.h"
#include "cli/verbatim.h"

#include <stdio.h>
#include <unistd.h>

static const double SHORTEST_INTERVAL_S = 0.1, SHORTEST_WINDOW_S = 1, DEFAULT_WINDOW_S = 5;

static struct wh_monitor_plan plan = {.interval_s = 1};
static gboolean batch;
static char *metrics;

static gboolean parse_count(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                            GError **error)
{
    return wh_parse_count(option, value, &plan.count, error);
}

static gboolean parse_seconds(const char *option, const char *value, gpointer data G_GNUC_UNUSED,
                              GError **error)
{
    return wh_parse_duration(
        option, value, g_str_equal(option, "--window") ? &plan.window_s : &plan.interval_s, error);
}

static const GOptionEntry options[] = {
    WH_PID_OPTION("The process to watch, with its descendants"),
    {"batch", 0, 0, G_OPTION_ARG_NONE, &batch, "Print plain frames, one after another", NULL},
    {"count", 0, 0, G_OPTION_ARG_CALLBACK, parse_count, "End after N updates", "N"},
    {"interval", 0, 0, G_OPTION_ARG_CALLBACK, parse_seconds, "Update this often (default: 1)",
     "SECONDS"},
    {"window", 0, 0, G_OPTION_ARG_CALLBACK, parse_seconds,
     "Show this much of the past (default: 5, or the interval)", "SECONDS"},
    {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &metrics,
     "Write metrics to this file, or serve them at [HOST]:PORT", "FILE"},
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &wh_settings.output,
     "Save traces as DIR-1, DIR-2 and so on (default: in $TMPDIR)", "DIR"},
    WH_OUTSIDE_OPTION,
    WH_SHOW_VERBATIM_OPTION(wh_settings.verbatim),
    G_OPTION_ENTRY_NULL,
};

static const char *find_conflict(void)
{
    if (!wh_settings.pid)
        return "name the process to watch, with --pid PID.";
    if (metrics && !*metrics)
        return "--prometheus needs a file, or HOST:PORT.";
    if (plan.interval_s < SHORTEST_INTERVAL_S || plan.interval_s > WH_TOP_KEEPS_S)
        return "--interval is from 0.1 to 60 seconds.";
    if (plan.window_s > 0 && (plan.window_s < SHORTEST_WINDOW_S || plan.window_s > WH_TOP_KEEPS_S))
        return "--window is from 1 to 60 seconds.";
    return wh_settings_conflict(&wh_settings);
}

static int top_main(char **operands)
{
    if (operands[0])
        return wh_usage_error("unexpected '%s'. Name a running process with --pid PID.",
                              operands[0]);
    const char *conflict = find_conflict();
    if (conflict)
        return wh_usage_error("%s", conflict);
    g_autofree char *output =
        wh_settings.output ? g_canonicalize_filename(wh_settings.output, NULL) : NULL;
    /* An exporter that a shell started with & would be stopped as soon as it drew. */
    bool is_in_background = metrics && tcgetpgrp(STDIN_FILENO) != getpgrp();
    plan.pid = wh_settings.pid;
    plan.has_screen = !batch && wh_screen_is_at_hand() && !is_in_background;
    plan.prints_frames = batch || (!plan.has_screen && !metrics);
    plan.metrics = metrics;
    plan.window_s = plan.window_s > 0 ? plan.window_s : MAX(plan.interval_s, DEFAULT_WINDOW_S);
    plan.output = output;
    plan.verbatim = wh_settings.verbatim;
    return wh_monitor(plan);
}

const struct wh_command wh_command_top = {
    .name = "top",
    .brief = "Watch a running process live, or give its metrics to Prometheus",
    .usage = "--pid PID",
    .summary = "Shows the findings of a running process's last seconds, then its threads, locks,\n"
               "queues and event loops. Press ? for the keys. The process runs on.",
    .examples = "  whoheld top --pid 4242\n"
                "  whoheld top --pid 4242 --batch --count 3 --interval 2\n"
                "  whoheld top --pid 4242 --prometheus 127.0.0.1:9464\n",
    .options = options,
    .main = top_main,
};

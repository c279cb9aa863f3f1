#include "cli/clock.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/recording/from_outside.h"
#include "cli/recording/outcome.h"
#include "cli/recording/stopping.h"
#include "cli/recording/target.h"
#include "cli/verbatim.h"

#include <stdlib.h>

/* A process that has lost its daemon looks for a new one every 5 s. */
#define CONNECT_S 7.0
#define CONNECT_STEP_S 0.02
/* A dormant tracer takes up to this long to notice the session. */
#define WAKE_S 0.1

static const char UNCONNECTED[] =
    "the process did not connect to this LTTng daemon. It must share /dev/shm with it, "
    "and LTTNG_HOME (for root, its folder in /var/run): in a container, run whoheld inside.";

static const GOptionEntry options[] = {
    WH_PID_OPTION("The process to record, with its descendants"),
    WH_OUTPUT_OPTION,
    WH_SECONDS_OPTION("duration", "Stop after this long (default: at Ctrl-C)"),
    WH_OUTSIDE_OPTION,
    WH_REQUESTS_OPTION,
    WH_SHOW_VERBATIM_OPTION(wh_settings.verbatim),
    WH_LONG_RECORDING_OPTIONS,
    G_OPTION_ENTRY_NULL,
};

/* One step of a recording. False when it is to end. */
static bool carry_on(struct wh_target *target, struct wh_capture *capture, gint64 deadline)
{
    return wh_target_tend(target, capture) && !wh_stop_comes_before(deadline);
}

static void supervise(struct wh_target *target, struct wh_capture *capture)
{
    gint64 patience = wh_deadline_in(CONNECT_S);
    bool going = carry_on(target, capture, 0);
    while (going && wh_target_is_connecting(target)) {
        if (wh_ms_until(patience) == 0)
            return;
        going = carry_on(target, capture, wh_deadline_in(CONNECT_STEP_S));
    }
    if (!going)
        return;
    gint64 end = wh_announce_recording(target->pid, WAKE_S);
    while (wh_ms_until(end) > 0 && carry_on(target, capture, end))
        continue;
}

static struct wh_capture *start(const struct wh_target *target, GError **error)
{
    if (!wh_target_prepare_daemon(target, error))
        return NULL;
    wh_hold_stop_signals();
    return wh_capture_start(&wh_settings, target->pid, error);
}

static int record(pid_t pid)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(wh_target) target = wh_target_find(pid, &error);
    g_autoptr(wh_capture) capture = target ? start(target, &error) : NULL;
    if (!capture)
        return wh_say_error(error, EXIT_FAILURE);
    supervise(target, capture);

    bool lives = target->family->members->len > 0;
    bool unconnected = wh_target_is_connecting(target) && wh_capture_is_on(capture);
    wh_capture_stop(capture);
    if (wh_settings.starter) {
        if (unconnected)
            wh_say("%s", UNCONNECTED);
        return EXIT_SUCCESS;
    }
    wh_release_stop_signals();
    bool reported = wh_capture_report(capture, lives, stdout,
                                      "no Python was recorded. Check that the process or a child "
                                      "of it runs CPython, and record for at least a second.");
    if (unconnected && !reported)
        wh_say("%s", UNCONNECTED);
    wh_capture_say_where(capture);
    const struct wh_troubles *troubles = capture->troubles;
    return reported && !*troubles->cut_off && !troubles->disk_ran_low ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int record_main(char **operands)
{
    if (operands[0])
        return wh_usage_error("unexpected '%s'. Name a running process with --pid PID, or start "
                              "one with 'whoheld run'.",
                              operands[0]);
    if (!wh_settings.pid)
        return wh_usage_error("name the process to record, with --pid PID.");
    const char *conflict = wh_settings_conflict(&wh_settings);
    if (conflict)
        return wh_usage_error("%s", conflict);
    return wh_target_is_to_be_sampled(wh_settings.pid) ? wh_record_from_outside()
                                                       : record(wh_settings.pid);
}

const struct wh_command wh_command_record = {
    .name = "record",
    .brief = "Record a process that is already running",
    .usage = "--pid PID",
    .summary = "Records a running process, and prints a report. The process runs on. One that was\n"
               "started without libwhoheld.so in LD_PRELOAD is sampled from outside.",
    .examples = "  whoheld record --pid 4242 --duration 10\n"
                "  whoheld record --pid 4242 -o trace --max-size 500M\n"
                "  whoheld record --pid 4242 --flight-recorder\n",
    .options = options,
    .main = record_main,
};

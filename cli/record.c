#include "cli/clock.h"
#include "cli/commands.h"
#include "cli/message.h"
#include "cli/recording/from_outside.h"
#include "cli/recording/outcome.h"
#include "cli/recording/target.h"
#include "cli/verbatim.h"

#include <signal.h>
#include <stdlib.h>

/* A process that has lost its daemon looks for a new one every 5 s. */
#define CONNECT_S 7.0
#define CONNECT_STEP_S 0.02
/* A dormant tracer takes up to this long to notice the session. */
#define WAKE_S 0.1
/* Two keyframes after the first, which it takes to be sure of a deadlock. */
#define SHORTEST_S 0.5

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

static sigset_t requests_to_stop(void)
{
    sigset_t requests;
    sigemptyset(&requests);
    sigaddset(&requests, SIGINT);
    sigaddset(&requests, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not nohup */
        sigaddset(&requests, SIGHUP);
    return requests;
}

/* One step of a recording. False when it is to end. */
static bool carry_on(struct wh_target *target, struct wh_capture *capture, gint64 deadline)
{
    g_autoptr(GError) error = NULL;
    if (!wh_target_follow(target, capture, &error))
        wh_capture_cut_off(capture, error);
    wh_capture_tend(capture);
    if (!wh_capture_is_on(capture) || target->family->members->len == 0)
        return false;
    sigset_t requests = requests_to_stop();
    long pause_us = MIN(wh_ms_until(deadline) * 1000L, WH_TEND_INTERVAL_US);
    return sigtimedwait(&requests, NULL, &(struct timespec){.tv_nsec = pause_us * 1000}) < 0;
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

    double seconds = wh_settings.seconds;
    if (going)
        wh_settings_tell_starter();
    if (going && seconds > 0)
        wh_say("recording process %d for %g s.", target->pid, seconds);
    else if (going)
        wh_say("recording process %d until it ends; Ctrl-C stops sooner.", target->pid);
    gint64 end = seconds > 0 ? wh_deadline_in(WAKE_S + MAX(seconds, SHORTEST_S)) : WH_NEVER;
    while (going && wh_ms_until(end) > 0)
        going = carry_on(target, capture, end);
}

static struct wh_capture *start(const struct wh_target *target, GError **error)
{
    if (!wh_target_prepare_daemon(target, error))
        return NULL;
    sigset_t requests = requests_to_stop();
    sigprocmask(SIG_BLOCK, &requests, NULL);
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
    sigset_t requests = requests_to_stop();
    wh_take_signals_again(&requests);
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
    sigset_t requests = requests_to_stop();
    return wh_settings.outside || !wh_target_has_preload(wh_settings.pid)
               ? wh_record_from_outside(&requests)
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

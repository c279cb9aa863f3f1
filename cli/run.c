#include "cli/clock.h"
#include "cli/commands.h"
#include "cli/error.h"
#include "cli/lttng/daemon.h"
#include "cli/message.h"
#include "cli/process/grace.h"
#include "cli/process/preload.h"
#include "cli/process/program.h"
#include "cli/recording/abandoned.h"
#include "cli/recording/outcome.h"
#include "cli/recording/page.h"
#include "cli/recording/profiling.h"
#include "cli/verbatim.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* As timeout(1) and env(1) have them. */
enum {
    EXIT_TIMED_OUT = 124,
    EXIT_NOT_STARTED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

enum {
    MOST_SAMPLE_HZ = 1000
};

static char *sample_hz;

static gboolean parse_sample_rate(const char *option, const char *value,
                                  gpointer data G_GNUC_UNUSED, GError **error)
{
    if (!g_ascii_string_to_unsigned(value, 10, 0, MOST_SAMPLE_HZ, NULL, NULL))
        return wh_fail(
            error, WH_CLI_FAILED,
            "%s takes a whole number of samples a second, from 0 (none) to %d, not '%s'.", option,
            MOST_SAMPLE_HZ, value);
    g_free(sample_hz);
    sample_hz = g_strdup(value);
    return true;
}

static const GOptionEntry options[] = {
    WH_OUTPUT_OPTION,
    {"html", 0, 0, G_OPTION_ARG_FILENAME, &wh_settings.html,
     "Also write the report as one page, with a timeline", "FILE"},
    WH_SECONDS_OPTION("timeout", "End the recording, then the program, and report"),
    {"sample-rate", 0, 0, G_OPTION_ARG_CALLBACK, parse_sample_rate,
     "Sample each thread's stack this often a second (default: 100; 0 for never)", "HZ"},
    WH_REQUESTS_OPTION,
    WH_PROFILING_OPTIONS,
    WH_SHOW_VERBATIM_OPTION(wh_settings.verbatim),
    WH_LONG_RECORDING_OPTIONS,
    G_OPTION_ENTRY_NULL,
};

static GStrv traced_environment(const char *library, const char *run)
{
    g_autofree char *preload = wh_preload_list(library);
    GStrv environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);
    if (sample_hz)
        environment = g_environ_setenv(environment, "WHOHELD_SAMPLE_HZ", sample_hz, true);
    environment = wh_profiling_environment(environment);
    environment = wh_settings.verbatim
                      ? g_environ_setenv(environment, "WHOHELD_VERBATIM", "1", true)
                      : g_environ_unsetenv(environment, "WHOHELD_VERBATIM");
    return g_environ_setenv(environment, "WHOHELD_RUN", run, true);
}

static int explain_failure_to_run(const char *command, int cause)
{
    /* What follows is then an argument or a variable's value, which may be a secret. */
    int word = (int)strcspn(command, " \t\n=");
    if (cause == ENOENT && command[word] && !wh_settings.verbatim) {
        wh_say("cannot run %.*s...: %s. Give the program and each argument as a word of its own, "
               "and set variables before 'whoheld'.",
               word + 1, command, g_strerror(cause));
        return EXIT_NOT_FOUND;
    }
    bool is_script = g_str_has_suffix(command, ".py");
    g_autofree char *advice =
        is_script ? g_strdup_printf("Name the interpreter too: whoheld run python %s", command)
        : cause == ENOENT ? g_strdup("Check its name and the PATH.")
                          : g_strdup("Check that it is a program that you may execute.");
    wh_say("cannot run %s: %s. %s", command, g_strerror(cause), advice);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void supervise(struct wh_program *program, struct wh_capture *capture)
{
    gint64 end = wh_settings.seconds > 0 ? wh_deadline_in(wh_settings.seconds) : WH_NEVER;
    while (!program->ended && wh_ms_until(end) > 0) {
        wh_program_wait(program, MIN(end, g_get_monotonic_time() + WH_TEND_INTERVAL_US));
        if (capture && !program->ended)
            wh_capture_tend(capture);
    }
}

static void report(const struct wh_capture *capture, bool timed_out, bool survivors)
{
    g_autofree char *if_empty = g_strdup_printf(
        "no Python was recorded, so there is no report. %s",
        timed_out   ? "None had started when the time ran out: give a longer --timeout."
        : survivors ? "The command left processes in the background: keep it in the foreground, or "
                      "use 'whoheld record --pid'."
                    : "The command must start CPython, and pass on LD_PRELOAD and WHOHELD_RUN "
                      "(sudo, env -i and containers do not): put 'whoheld run' right before "
                      "'python'. 'whoheld doctor PYTHON' checks an interpreter.");
    wh_capture_report(capture, timed_out || survivors, stderr, if_empty);
}

/* In a child, so that a long report puts off neither the kill nor the answer to Ctrl-C. */
static pid_t start_report(struct wh_program *program, const struct wh_capture *capture)
{
    pid_t reporter = fork();
    if (reporter == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        wh_program_release_signals(program);
    }
    if (reporter <= 0)
        report(capture, true, false);
    if (reporter == 0)
        _exit(0);
    return reporter;
}

static void tell_of_kill(const struct wh_capture *capture, unsigned killed, double seconds)
{
    g_autofree char *message = g_strdup_printf(
        "%u %s not ended %.0f s after SIGTERM, and %s killed.", killed,
        killed == 1 ? "process had" : "processes had", seconds, killed == 1 ? "was" : "were");
    wh_say("%s", message);
    if (capture && capture->folder)
        wh_kept_notices_add(capture->folder->ctf,
                            (struct wh_kept_notice){"killed", killed, false, message});
}

static void end_program(struct wh_program *program, struct wh_family *family,
                        const struct wh_capture *capture)
{
    gint64 start = g_get_monotonic_time();
    gint64 deadline = wh_grace_begin(family);
    wh_say("%g s are up, so the program was sent SIGTERM. It has %d s to end; Ctrl-C kills it now.",
           wh_settings.seconds, WH_GRACE_S);
    pid_t reporter = capture ? start_report(program, capture) : -1;
    unsigned killed = wh_grace_end(family, deadline);
    double seconds = (double)(MIN(deadline, g_get_monotonic_time()) - start) / G_USEC_PER_SEC;
    wh_program_release_signals(program);
    if (reporter > 0)
        waitpid(reporter, NULL, 0);
    wh_program_wait(program, 0);
    if (killed)
        tell_of_kill(capture, killed, seconds);
}

static int run(char **command)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *library = wh_preload_path(WH_PRELOAD_FILE, &error);
    struct wh_program program = {0};
    bool has_daemon = library && wh_daemon_ensure(&error) && wh_clear_abandoned(&error);
    wh_program_hold_signals(&program);
    g_autoptr(wh_capture) capture =
        has_daemon ? wh_capture_start(&wh_settings, getpid(), &error) : NULL;
    if (g_error_matches(error, WH_CLI_ERROR, WH_CLI_NO_SPACE))
        wh_say("%s The program runs without being recorded.", error->message);
    else if (!capture)
        return wh_say_error(error, EXIT_NOT_STARTED);

    g_autofree char *number = capture ? g_strdup_printf("%" G_GUINT64_FORMAT, capture->run) : NULL;
    g_auto(GStrv) environment = capture ? traced_environment(library, number) : g_get_environ();
    int failure = wh_program_start(&program, command, environment);
    if (failure) {
        if (capture)
            wh_capture_cancel(capture);
        return explain_failure_to_run(command[0], failure);
    }
    supervise(&program, capture);

    bool timed_out = !program.ended;
    if (capture)
        wh_capture_stop(capture);
    g_autofree char *mark = capture ? g_strconcat("WHOHELD_RUN=", number, NULL) : NULL;
    g_autoptr(wh_family) family = wh_family_new(timed_out ? program.pid : 0, mark);
    if (timed_out) {
        end_program(&program, family, capture);
    } else {
        wh_program_release_signals(&program);
        if (capture)
            report(capture, false, family->members->len > 0);
    }
    if (capture)
        wh_capture_say_where(capture);
    return timed_out ? EXIT_TIMED_OUT : wh_program_mirror_ending(&program);
}

static int run_main(char **operands)
{
    if (!operands[0])
        return wh_usage_error("name the command to trace, as in: whoheld run python app.py");
    const char *conflict = wh_settings_conflict(&wh_settings);
    if (conflict)
        return wh_usage_error("%s", conflict);
    g_autoptr(GError) error = NULL;
    if (wh_settings.html && !wh_page_check_path(wh_settings.html, &error))
        return wh_say_error(error, EXIT_NOT_STARTED);
    return run(operands);
}

const struct wh_command wh_command_run = {
    .name = "run",
    .brief = "Run a command, record it, and report",
    .usage = "[--] COMMAND...",
    .takes = WH_TAKES_COMMAND,
    .summary = "Runs a command, records every Python process that it starts, and prints a report\n"
               "on stderr. The exit status is the command's, or 124 after --timeout.",
    .examples = "  whoheld run python app.py\n"
                "  whoheld run -o trace --timeout 30 gunicorn --threads 8 app:app\n"
                "  whoheld run --flight-recorder ./serve.sh\n",
    .options = options,
    .main = run_main,
};

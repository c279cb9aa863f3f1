#include "cli/top/monitor.h"

#include "analysis/live/board.h"
#include "analysis/live/exposition.h"
#include "analysis/live/metrics.h"
#include "analysis/model/each.h"
#include "analysis/output/json.h"
#include "cli/clock.h"
#include "cli/message.h"
#include "cli/recording/capture.h"
#include "cli/recording/stopping.h"
#include "cli/top/feed.h"
#include "cli/top/frame.h"
#include "cli/top/outlet.h"
#include "cli/top/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* For a tracer to notice the session, and for its events to be written. */
static const double DELAY_S = 0.7;
/* Until the first update, a glance that finds nothing is soon made again. */
static const double RETRY_S = 0.3;
/* A busy tracer can put its keyframes off for 2 s. */
static const double SILENCE_S = 3;
/* A process that has lost its daemon looks for a new one every 5 s. */
static const double PATIENCE_S = 10;
static const double SAVING_S = 60;

enum {
    WIDTH_OF_A_PIPE = 240
};

struct monitor {
    struct wh_monitor_plan plan;
    struct wh_feed *feed;
    struct wh_lookout lookout;
    struct wh_view view;
    struct wh_outlet *outlet; /* or NULL */
    struct wh_exposition *exposition;
    struct wh_errand saving;
    int signals;

    unsigned updates;
    gint64 heard; /* when the last glance brought something, or else the start */
    bool is_done, has_failed;
    bool has_said_failure; /* since the last update that went well */
};

static json_t *digest_glance(const struct wh_glance *glance, void *argument, GError **error)
{
    const struct wh_monitor_plan *plan = argument;
    uint64_t from_ns = wh_minus(glance->until_ns, (uint64_t)(plan->window_s * 1e9));
    g_autoptr(wh_report) recent = wh_glance_report(glance, from_ns, error);
    if (!recent)
        return NULL;
    json_auto_t *digest = json_object();
    if (plan->has_screen || plan->prints_frames)
        WH_SET(digest, "board", wh_board_of(recent, plan->has_screen));
    if (plan->metrics) {
        g_autoptr(wh_report) added = wh_glance_report(glance, glance->since_ns, error);
        if (!added)
            return NULL;
        json_t *readings = json_array();
        wh_read_counters(added, readings);
        wh_read_gauges(recent, readings);
        WH_SET(digest, "readings", readings);
    }
    return json_incref(digest);
}

static void print_frame(struct monitor *monitor)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    g_autoptr(GArray) frame = wh_frame_for_batch(&monitor->view, size.ws_col ?: WIDTH_OF_A_PIPE);
    WH_EACH_IN (const struct wh_line, line, frame)
        puts(line->text);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    monitor->is_done = true;
    monitor->has_failed = errno != EPIPE;
    if (monitor->has_failed)
        wh_say("cannot write the output: %s.", g_strerror(errno));
}

/* A file may be writable again at the next update, but a server that has died stays dead. */
static void publish(struct monitor *monitor)
{
    g_autoptr(GString) page = wh_exposition_text(monitor->exposition);
    g_autoptr(GError) error = NULL;
    bool published = wh_outlet_publish(monitor->outlet, page, &error);
    if (!published && !monitor->has_said_failure) {
        wh_say("%s", error->message);
        wh_view_tell(&monitor->view, g_strdup(error->message));
    }
    monitor->has_said_failure = !published;
    monitor->is_done |= !wh_outlet_can_go_on(monitor->outlet);
}

/* Without a digest, the view has an alert that says why. */
static void update(struct monitor *monitor, json_t *digest)
{
    if (digest) {
        monitor->heard = g_get_monotonic_time();
        wh_view_alert(&monitor->view, NULL);
        wh_view_take(&monitor->view, json_object_get(digest, "board"));
        wh_exposition_update(monitor->exposition, json_object_get(digest, "readings"));
    } else {
        wh_exposition_go_down(monitor->exposition);
    }
    if (monitor->outlet)
        publish(monitor);
    if (monitor->plan.prints_frames)
        print_frame(monitor);
    monitor->is_done |= ++monitor->updates == monitor->plan.count;
}

static void take_silence(struct monitor *monitor, const GError *error)
{
    double silent_s = (double)(g_get_monotonic_time() - monitor->heard) / G_USEC_PER_SEC;
    if (!monitor->updates)
        monitor->lookout.due = MIN(monitor->lookout.due, wh_deadline_in(RETRY_S));
    if (silent_s < (monitor->updates ? SILENCE_S : PATIENCE_S))
        return;
    const char *why = error ? error->message : wh_feed_explain_silence(monitor->feed);
    if (!monitor->updates) {
        wh_say("nothing has been recorded in %.0f s. %s", silent_s, why);
        monitor->is_done = monitor->has_failed = true;
        return;
    }
    wh_view_alert(&monitor->view, g_strdup_printf("Nothing has been heard for %.0f s, so the "
                                                  "program's present state is unknown. %s",
                                                  silent_s, why));
    update(monitor, NULL);
}

static json_t *save_trace(void *argument, GError **error)
{
    const struct monitor *monitor = argument;
    g_autoptr(wh_folder) folder = wh_folder_claim_numbered(monitor->plan.output, error);
    if (!folder)
        return NULL;
    if (wh_save_last_seconds(monitor->lookout.trace, WH_TOP_KEEPS_S, folder->ctf, error))
        return json_pack("{so}", "path", wh_json_text(folder->path));
    wh_folder_discard(folder);
    return NULL;
}

/* Frees the answer. It is said on stderr too, so that it is still there after the screen. */
static void tell_of_saving(struct monitor *monitor, json_t *answer, const GError *error)
{
    const char *path = json_string_value(json_object_get(answer, "path"));
    wh_view_tell(&monitor->view, path ? g_strconcat("Saved in ", path, NULL)
                                      : g_strconcat("Not saved: ", error->message, NULL));
    if (path)
        wh_say("a trace was saved in %s", path);
    else
        wh_say("%s", error->message);
    json_decref(answer);
}

static void start_saving(struct monitor *monitor)
{
    g_autoptr(GError) error = NULL;
    wh_view_tell(&monitor->view, g_strdup("Saving the last minute…"));
    if (!monitor->saving.pid && !wh_errand_start(&monitor->saving, save_trace, monitor, &error))
        tell_of_saving(monitor, NULL, error);
}

/* Returns whether the view has changed. */
static bool tend_errands(struct monitor *monitor)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = NULL;
    bool has_saved = wh_errand_has_ended(&monitor->saving, &answer, &error);
    if (has_saved)
        tell_of_saving(monitor, answer, error);
    g_clear_error(&error);
    json_auto_t *digest = NULL;
    if (!wh_lookout_tend(&monitor->lookout, &digest, &error))
        return has_saved;
    if (digest)
        update(monitor, digest);
    else
        take_silence(monitor, error);
    return true;
}

/* All that would end whoheld with the terminal as it is, or that the screen must hear of. */
static int hold_signals(bool has_screen)
{
    static const int numbers[] = {SIGINT,  SIGTERM, SIGQUIT, SIGPIPE, SIGALRM,
                                  SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ, SIGCHLD};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&held, numbers[i]);
    if (wh_hangup_stops())
        sigaddset(&held, SIGHUP);
    if (has_screen) {
        sigaddset(&held, SIGTSTP);
        sigaddset(&held, SIGCONT);
        sigaddset(&held, SIGWINCH);
    }
    sigprocmask(SIG_BLOCK, &held, NULL);
    return signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* Returns whether the screen must be drawn. */
static bool take_signals(struct monitor *monitor)
{
    bool is_stale = false;
    for (struct signalfd_siginfo info; read(monitor->signals, &info, sizeof info) > 0;) {
        int number = (int)info.ssi_signo;
        if (number == SIGTSTP)
            wh_screen_suspend();
        if (number == SIGTSTP || number == SIGCONT || number == SIGWINCH) {
            wh_screen_renew();
            is_stale = true;
        } else if (number != SIGCHLD && number != SIGPIPE && number != SIGXFSZ) {
            monitor->is_done = true;
        }
    }
    return is_stale;
}

/* Returns whether the screen must be drawn. */
static bool await_user(struct monitor *monitor, gint64 deadline)
{
    struct pollfd sources[] = {{monitor->signals, POLLIN, 0},
                               {monitor->plan.has_screen ? STDIN_FILENO : -1, POLLIN, 0}};
    poll(sources, G_N_ELEMENTS(sources), wh_ms_until(deadline));
    bool is_stale = take_signals(monitor);
    monitor->is_done |= (sources[1].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    if (monitor->is_done || !sources[1].revents)
        return is_stale;
    for (enum wh_wish wish; (wish = wh_screen_read_keys(&monitor->view));) {
        monitor->is_done |= wish == WH_WISH_TO_QUIT;
        if (wish == WH_WISH_TO_SAVE)
            start_saving(monitor);
    }
    return true;
}

/* Returns whether the recording is still on. */
static bool follow(struct monitor *monitor)
{
    gint64 next_tending = 0;
    for (bool is_stale = true; !monitor->is_done;) {
        if (is_stale && monitor->plan.has_screen)
            wh_screen_draw(&monitor->view);
        if (wh_ms_until(next_tending) == 0) {
            if (!wh_feed_tend(monitor->feed))
                return false;
            next_tending = g_get_monotonic_time() + WH_TEND_INTERVAL_US;
        }
        bool is_idle = !monitor->lookout.errand.pid;
        is_stale =
            await_user(monitor, is_idle ? MIN(next_tending, monitor->lookout.due) : next_tending);
        is_stale |= !monitor->is_done && tend_errands(monitor);
    }
    return true;
}

/* The last seconds may be the ones that matter, so they are printed even after a screen. */
static void show_the_end(struct monitor *monitor)
{
    json_auto_t *digest = wh_lookout_finish(&monitor->lookout, NULL);
    if (digest)
        update(monitor, digest);
    wh_exposition_go_down(monitor->exposition);
    if (monitor->outlet && monitor->updates)
        publish(monitor);
    if (!monitor->has_failed)
        wh_say("process %d has ended.", monitor->plan.pid);
    monitor->has_failed |= !monitor->updates;
}

static void run_monitor(struct monitor *monitor)
{
    struct wh_monitor_plan *plan = &monitor->plan;
    monitor->heard = g_get_monotonic_time();
    monitor->lookout = (struct wh_lookout){
        .trace = wh_feed_trace(monitor->feed),
        .interval_s = plan->interval_s,
        .span_s = plan->window_s,
        .verbatim = plan->verbatim,
        .digest = digest_glance,
        .argument = plan,
        /* Frames that are counted should each have a whole interval. */
        .due = wh_deadline_in(DELAY_S +
                              MAX(plan->count ? plan->interval_s : 0, WH_SHORTEST_RECORDING_S)),
    };
    if (plan->has_screen && !wh_screen_open()) {
        wh_say("no description of this terminal was found, so frames are printed. Install "
               "ncurses-base, or set TERMINFO.");
        plan->has_screen = false;
        plan->prints_frames = true;
    }
    bool is_on = follow(monitor);
    if (plan->has_screen) {
        wh_screen_close();
        plan->has_screen = false;
        plan->prints_frames = !is_on;
    }
    wh_errand_cancel(&monitor->lookout.errand);
    g_autoptr(GError) error = NULL;
    json_t *answer = NULL;
    if (wh_errand_await(&monitor->saving, SAVING_S, &answer, &error))
        tell_of_saving(monitor, answer, error);
    monitor->has_failed |= !wh_feed_stop(monitor->feed);
    if (!is_on)
        show_the_end(monitor);
}

int wh_monitor(struct wh_monitor_plan plan)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(wh_outlet) outlet = plan.metrics ? wh_outlet_open(plan.metrics, &error) : NULL;
    struct monitor monitor = {plan, .outlet = outlet};
    g_autoptr(wh_feed) feed = error ? NULL : wh_feed_start(plan.pid, &error);
    if (!feed)
        return wh_say_error(error, EXIT_FAILURE);
    monitor.signals = hold_signals(plan.has_screen);
    if (outlet)
        wh_say("the metrics of process %d are at %s", plan.pid, wh_outlet_name(outlet));
    monitor.feed = feed;
    monitor.exposition = wh_exposition_new();
    wh_view_init(&monitor.view, plan.pid);
    run_monitor(&monitor);
    wh_view_clear(&monitor.view);
    wh_exposition_free(monitor.exposition);
    close(monitor.signals);
    return monitor.has_failed || monitor.has_said_failure ? EXIT_FAILURE : EXIT_SUCCESS;
}

#include "cli/top/feed.h"

#include "analysis/read/kept_notices.h"
#include "cli/message.h"
#include "cli/recording/target.h"
#include "cli/sampling/sampling.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

/* No terminal or service manager sends this one to a whole group. */
#define STOP_SAMPLING SIGRTMIN

static const double STOPPING_S = 10;

enum {
    STARTING_POLL_US = 5000
};

struct wh_feed {
    pid_t pid;

    /* With the preload; else NULL. */
    struct wh_target *target;
    struct wh_capture *capture;

    /* Without. The sampler has a thread, and so is kept out of the process that forks glances. */
    struct wh_flight flight;
    struct wh_errand sampler;
    GError *failure;
};

static bool sample_until_stopped(struct wh_feed *feed, GError **error)
{
    g_autoptr(wh_sampling) sampling =
        wh_sampling_start(feed->pid, feed->flight.store.path, wh_settings.verbatim, error);
    if (!sampling)
        return false;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, STOP_SAMPLING);
    struct timespec pause = {.tv_nsec = WH_TEND_INTERVAL_US * 1000L};
    while (wh_sampling_is_on(sampling) && sigtimedwait(&stop, NULL, &pause) < 0) {
        if (wh_flight_wants_rotation(&feed->flight)) {
            wh_sampling_rotate(sampling);
            wh_flight_trim(&feed->flight);
        }
    }
    return wh_sampling_stop(sampling, error);
}

/* If `top` dies, even as this starts, it is left to this to remove the store. */
static json_t *sample_into_store(void *argument, GError **error)
{
    struct wh_feed *feed = argument;
    pid_t parent = getppid();
    prctl(PR_SET_PDEATHSIG, STOP_SAMPLING);
    bool is_whole = sample_until_stopped(feed, error);
    if (getppid() != parent)
        wh_scratch_remove(&feed->flight.store);
    return is_whole ? json_object() : NULL;
}

static bool is_sampling(struct wh_feed *feed)
{
    json_auto_t *answer = NULL;
    wh_errand_has_ended(&feed->sampler, &answer, &feed->failure);
    return feed->sampler.pid;
}

static bool start_sampling(struct wh_feed *feed, GError **error)
{
    wh_scratch_clear_abandoned();
    if (!wh_flight_start_for_top(&feed->flight, error) ||
        !wh_errand_start(&feed->sampler, sample_into_store, feed, error))
        return false;
    /* The sampler writes this once it has found that it can read the process. */
    g_autofree char *notices =
        g_build_filename(feed->flight.store.path, WH_KEPT_NOTICES_FILE, NULL);
    while (is_sampling(feed) && access(notices, F_OK) != 0)
        g_usleep(STARTING_POLL_US);
    if (!feed->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&feed->failure));
    return false;
}

static bool start_capture(struct wh_feed *feed, GError **error)
{
    feed->target = wh_target_find(feed->pid, error);
    wh_settings.is_for_top = true;
    if (feed->target && wh_target_prepare_daemon(feed->target, error))
        feed->capture = wh_capture_start(&wh_settings, feed->target->pid, error);
    return feed->capture;
}

struct wh_feed *wh_feed_start(pid_t pid, GError **error)
{
    g_autoptr(wh_feed) feed = g_new0(struct wh_feed, 1);
    feed->pid = pid;
    bool started = (wh_target_is_to_be_sampled(pid) ? start_sampling : start_capture)(feed, error);
    return started ? g_steal_pointer(&feed) : NULL;
}

struct wh_running_trace wh_feed_trace(const struct wh_feed *feed)
{
    return feed->capture ? (struct wh_running_trace){feed->capture->ctf, feed->capture->session}
                         : (struct wh_running_trace){feed->flight.store.path, NULL};
}

bool wh_feed_tend(struct wh_feed *feed)
{
    return feed->capture ? wh_target_tend(feed->target, feed->capture) : is_sampling(feed);
}

bool wh_feed_stop(struct wh_feed *feed)
{
    if (feed->capture) {
        wh_capture_stop(feed->capture);
        return !*feed->capture->troubles->cut_off;
    }
    if (is_sampling(feed))
        kill(feed->sampler.pid, STOP_SAMPLING);
    json_auto_t *answer = NULL;
    wh_errand_await(&feed->sampler, STOPPING_S, &answer, &feed->failure);
    if (feed->failure)
        wh_say("%s", feed->failure->message);
    return !feed->failure;
}

const char *wh_feed_explain_silence(const struct wh_feed *feed)
{
    if (feed->target && wh_target_is_connecting(feed->target))
        return "The process has not connected to this LTTng daemon: use --outside, or in a "
               "container run whoheld inside.";
    return "Check that the process or a child of it runs CPython, and is not stopped.";
}

void wh_feed_free(struct wh_feed *feed)
{
    g_clear_pointer(&feed->capture, wh_capture_free);
    g_clear_pointer(&feed->target, wh_target_free);
    wh_errand_cancel(&feed->sampler);
    wh_scratch_remove(&feed->flight.store);
    g_clear_error(&feed->failure);
    g_free(feed);
}

#include "cli/top/feed.h"

#include "cli/lttng/daemon.h"
#include "cli/recording/abandoned.h"
#include "cli/recording/target.h"

struct wh_feed {
    struct wh_target *target;
    struct wh_capture *capture;
};

struct wh_feed *wh_feed_start(pid_t pid, GError **error)
{
    g_autoptr(wh_feed) feed = g_new0(struct wh_feed, 1);
    feed->target = wh_target_find(pid, error);
    if (!feed->target)
        return NULL;
    g_auto(GStrv) environment = wh_proc_strings(feed->target->preloaded, "environ");
    if (!wh_daemon_ensure_for(environment, error) || !wh_clear_abandoned(error))
        return NULL;
    wh_settings.is_for_top = true;
    feed->capture = wh_capture_start(&wh_settings, feed->target->pid, error);
    return feed->capture ? g_steal_pointer(&feed) : NULL;
}

struct wh_running_trace wh_feed_trace(const struct wh_feed *feed)
{
    return (struct wh_running_trace){feed->capture->ctf, feed->capture->session};
}

bool wh_feed_tend(struct wh_feed *feed)
{
    g_autoptr(GError) error = NULL;
    if (!wh_target_follow(feed->target, feed->capture, &error))
        wh_capture_cut_off(feed->capture, error);
    wh_capture_tend(feed->capture);
    return wh_capture_is_on(feed->capture) && feed->target->family->members->len > 0;
}

bool wh_feed_stop(struct wh_feed *feed)
{
    wh_capture_stop(feed->capture);
    return !*feed->capture->troubles->cut_off;
}

const char *wh_feed_explain_silence(const struct wh_feed *feed)
{
    return wh_target_is_connecting(feed->target)
               ? "The process has not connected to this LTTng daemon: in a container, run whoheld "
                 "inside."
               : "Check that the process or a child of it runs CPython, and is not stopped.";
}

void wh_feed_free(struct wh_feed *feed)
{
    g_clear_pointer(&feed->capture, wh_capture_free);
    g_clear_pointer(&feed->target, wh_target_free);
    g_free(feed);
}

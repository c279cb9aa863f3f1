#include "cli/recording/stopping.h"

#include "cli/clock.h"
#include "cli/message.h"
#include "cli/recording/capture.h"

#include <signal.h>
#include <sys/socket.h>

static sigset_t held;

bool wh_hangup_stops(void)
{
    struct sigaction hangup;
    return sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN;
}

void wh_hold_stop_signals(void)
{
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    if (wh_hangup_stops())
        sigaddset(&held, SIGHUP);
    sigprocmask(SIG_BLOCK, &held, NULL);
}

gint64 wh_announce_recording(pid_t pid, double lead_s)
{
    if (wh_settings.starter)
        send(wh_settings.starter, "", 1, MSG_NOSIGNAL);
    double seconds = wh_settings.seconds;
    if (seconds <= 0) {
        wh_say("recording process %d until it ends; Ctrl-C stops sooner.", pid);
        return WH_NEVER;
    }
    wh_say("recording process %d for %g s.", pid, seconds);
    return wh_deadline_in(lead_s + MAX(seconds, WH_SHORTEST_RECORDING_S));
}

bool wh_stop_comes_before(gint64 deadline)
{
    long pause_us = MIN(wh_ms_until(deadline) * 1000L, WH_TEND_INTERVAL_US);
    return sigtimedwait(&held, NULL, &(struct timespec){.tv_nsec = pause_us * 1000}) > 0;
}

void wh_release_stop_signals(void)
{
    while (wh_stop_comes_before(0))
        continue;
    sigprocmask(SIG_UNBLOCK, &held, NULL);
}

/* A recording from start to stop, as `run` and `record` share it. */
#pragma once

#include "cli/lttng/buffers.h"
#include "cli/process/keeper.h"
#include "cli/recording/flight.h"
#include "cli/recording/folder.h"
#include "cli/recording/settings.h"
#include "cli/recording/troubles.h"

#include <sys/types.h>

typedef struct wh_capture {
    const struct wh_settings *settings;
    uint64_t run; /* names its roll, and for `run` is WHOHELD_RUN */
    char *session;
    struct wh_folder *folder; /* NULL with a relay, and until a flight recorder writes out */
    const char *ctf;          /* where LTTng writes; NULL with a relay */
    uint64_t cap;             /* on the disk; 0 for none */
    struct wh_buffers buffers;
    struct wh_flight flight;
    struct wh_trigger *trigger; /* or NULL */
    struct wh_roll roll;
    struct wh_troubles *troubles;
    struct wh_troubles saved; /* as they are in the trace */
    struct wh_keeper keeper;
    gint64 next_daemon_check, next_roll_call;
    gint64 last_archived;
} wh_capture;

/*
 * Records on the daemon already chosen: the processes that have its `run`, or with `settings->pid`
 * those given to wh_session_track. If whoheld is killed, the recording ends in good order.
 */
struct wh_capture *wh_capture_start(const struct wh_settings *settings, pid_t root, GError **error);

/* To be called ten times a second. */
void wh_capture_tend(struct wh_capture *capture);

/* False once the daemon or the disk has ended it. */
bool wh_capture_is_on(const struct wh_capture *capture);

/* Tells the user, once, that the daemon failed the recording. */
void wh_capture_cut_off(struct wh_capture *capture, const GError *error);

/* Leaves a trace that can be read, with its notices. A flight recorder writes out what it holds. */
void wh_capture_stop(struct wh_capture *capture);

/* Stops a recording that never had a program, and leaves nothing. */
void wh_capture_cancel(struct wh_capture *capture);

void wh_capture_free(struct wh_capture *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_capture, wh_capture_free)

enum {
    WH_TEND_INTERVAL_US = 100000,
};

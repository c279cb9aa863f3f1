/* A recording from start to stop, as `run` and `record` share it. */
#pragma once

#include "cli/lttng/buffers.h"
#include "cli/recording/folder.h"
#include "cli/recording/settings.h"

#include <sys/types.h>

typedef struct wh_recorder {
    const struct wh_settings *settings;
    char *session;
    struct wh_folder *folder; /* NULL with a relay */
    struct wh_buffers buffers;
    bool finished;
    bool cut_off;     /* the daemon failed it */
    bool daemon_hung; /* so it is no use asking for more */
    bool shm_ran_out, disk_ran_out;
    unsigned deleted_chunks;
    gint64 next_daemon_check;
} wh_recorder;

/*
 * Records, on the daemon already chosen, the events that pass `filter`, if any. With a `pid` other
 * than 0, only those of the processes given to wh_session_track.
 */
struct wh_recorder *wh_recorder_start(const struct wh_settings *settings, const char *filter,
                                      pid_t pid, GError **error);

/* To be called ten times a second. */
void wh_recorder_tend(struct wh_recorder *recorder);

/* Tells the user, once, that the daemon failed the recording. */
void wh_recorder_cut_off(struct wh_recorder *recorder, const GError *error);

/* A flight recorder writes out what it holds, if there is a program left to hold it for. */
void wh_recorder_stop(struct wh_recorder *recorder, bool program_lives);

/* Makes a trace that was cut off readable. Its processes must have used this whoheld's tracer. */
void wh_recorder_mend(const struct wh_recorder *recorder);

/* Stops a recording that never had a program, and leaves nothing. */
void wh_recorder_cancel(struct wh_recorder *recorder);

void wh_recorder_free(struct wh_recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_recorder, wh_recorder_free)

enum {
    WH_TEND_INTERVAL_US = 100000,
};

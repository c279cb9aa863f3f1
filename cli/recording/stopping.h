/* When the recording of a running process stops: at a signal, or after --duration. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Two keyframes after the first, which it takes to be sure of a deadlock. */
#define WH_SHORTEST_RECORDING_S 0.5

/* False under nohup. */
bool wh_hangup_stops(void);

/* From now on they are only noticed by wh_stop_comes_before. */
void wh_hold_stop_signals(void);

/* Tells the user, or the starter, that the recording is under way. Returns its deadline. */
gint64 wh_announce_recording(pid_t pid, double lead_s);

/* Pauses until the deadline, or until the recording must next be tended. */
bool wh_stop_comes_before(gint64 deadline);

/* One that came again is not meant for the report. */
void wh_release_stop_signals(void);

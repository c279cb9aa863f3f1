/*
 * Samples a process and its descendants from outside into a trace, on a thread of its own.
 *
 * The trace is laid out as LTTng's, with one piece for the whole tree: the open chunk is under
 * CTF/ust/pid/, and closed ones are under CTF/archives/. So cli/recording/pieces.h and disk_cap.h
 * apply to it. The open chunk can be read at any time, and is at most one keyframe behind.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct wh_sampling wh_sampling;

/* Fails, with the cause and the cure, if no process of the tree can be read. `ctf` must exist. */
struct wh_sampling *wh_sampling_start(pid_t root, const char *ctf, bool verbatim, GError **error);

/* False once the whole tree has ended, or the trace could not be written. */
bool wh_sampling_is_on(struct wh_sampling *sampling);

/*
 * Moves the open chunk to the archives before it returns. The next begins with a full keyframe, so
 * any run of chunks can be reported on.
 */
void wh_sampling_rotate(struct wh_sampling *sampling);

/* Ends the trace. False if some of it could not be written. */
bool wh_sampling_stop(struct wh_sampling *sampling, GError **error);

/* Stops it if need be. */
void wh_sampling_free(struct wh_sampling *sampling);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_sampling, wh_sampling_free)

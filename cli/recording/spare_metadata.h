/*
 * LTTng writes a process's metadata when the process or the session ends, so a daemon that dies,
 * or a disk that fills, leaves streams that nothing can decode. But for its UUID, the metadata of
 * every process with the same provider in one session is alike, so a recording keeps one from the
 * start, which the reader falls back on.
 */
#pragma once

#include "cli/lttng/session.h"

/*
 * For a session that has just started, with a folder. `root` is of the processes that it is for,
 * if it goes by pid. On failure, or if those use another whoheld's libraries, there is no spare.
 */
void wh_keep_spare_metadata(const struct wh_session_plan *plan, pid_t root);

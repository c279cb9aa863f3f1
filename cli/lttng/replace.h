/* Clears away a session daemon that can no longer record, where nobody loses by it. */
#pragma once

#include "outside/proc.h"

/* The daemon whose sockets are in this folder; all 0 if there is none to be seen. */
struct wh_proc wh_daemon_process_in(const char *folder);

/* False if it is broken and must stay. `remark` is set for any broken one, and says what was done.
 */
bool wh_end_if_broken(const char *folder, char **remark);

#pragma once

#include <glib.h>
#include <stdbool.h>

/* Starts lttng-sessiond, detached, and waits until it is ready. */
bool wh_launch_daemon(GError **error);

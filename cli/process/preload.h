/* Finds whoheld's libraries, and puts the tracer in LD_PRELOAD. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#define WH_PRELOAD_FILE "libwhoheld.so"
#define WH_CONSUMERD_FILE "libwhoheld-consumerd.so"

/* A path to one of whoheld's libraries that LD_PRELOAD can carry. */
char *wh_preload_path(const char *file, GError **error);

/* Fails if the process has a wheel's tracer and this command is not a wheel's, or the reverse. */
bool wh_preload_check_same_lttng(pid_t pid, GError **error);

/* LD_PRELOAD as it is now, with `library` at its end in place of any other whoheld. */
char *wh_preload_list(const char *library);

/* Finds whoheld's libraries, and puts the tracer in LD_PRELOAD. */
#pragma once

#include <glib.h>

#define WH_PRELOAD_FILE "libwhoheld.so"
#define WH_CONSUMERD_FILE "libwhoheld-consumerd.so"

/* A path to one of whoheld's libraries that LD_PRELOAD can carry. */
char *wh_preload_path(const char *file, GError **error);

/* LD_PRELOAD as it is now, with `library` at its end in place of any other whoheld. */
char *wh_preload_list(const char *library);

/* Finds libwhoheld.so, and puts it in LD_PRELOAD. */
#pragma once

#include <glib.h>

#define WH_PRELOAD_FILE "libwhoheld.so"

/* A path to the library that LD_PRELOAD can carry. */
char *wh_preload_path(GError **error);

/* LD_PRELOAD as it is now, with `library` at its end in place of any other whoheld. */
char *wh_preload_list(const char *library);

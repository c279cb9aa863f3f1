/* Copies of chunks, for babeltrace2 to read in their place. The user's trace is never changed. */
#pragma once

#include "analysis/read/discover.h"

/* Returns a temporary folder with the chunk's metadata and sound packets, and no index. */
char *wh_stage_chunk(const struct wh_chunk *chunk, GError **error);
/* The same with only the packets of a period, of which there must be some. NULL on failure. */
char *wh_stage_period(const struct wh_chunk *chunk, struct wh_period period);
/* Removes the folder, and frees its path. */
void wh_unstage(void *folder);

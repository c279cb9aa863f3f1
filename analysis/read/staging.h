/* Readable copies of chunks that babeltrace2 would refuse. The user's trace is never changed. */
#pragma once

#include "analysis/read/discover.h"

/* Returns a temporary folder with the chunk's metadata and sound packets, and no index. */
char *wh_stage_chunk(const struct wh_chunk *chunk, GError **error);
/* Removes the folder, and frees its path. */
void wh_unstage(void *folder);

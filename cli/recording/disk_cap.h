/* Keeps a trace under a size by rotating it, and deleting the oldest chunks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Deletes what it must, and returns how many chunks that was. Whatever their size, it keeps enough
 * for a report on the moments before `newest_event`, a time as from g_get_real_time.
 */
unsigned wh_disk_cap_trim(const char *ctf, uint64_t cap, gint64 newest_event);

/*
 * Is the chunk being written large enough to close? LTTng's own schedule by size cannot tell: it
 * misses metadata, and what a process flushes as it ends.
 */
bool wh_disk_cap_wants_rotation(const char *ctf, uint64_t cap);

/* The most that finished chunks may take while another is being written. */
uint64_t wh_disk_cap_for_archives(uint64_t cap);

/* The largest cap that stays within `room`, though it is overshot. */
uint64_t wh_disk_cap_most(uint64_t room);

/* One line of progress on stderr, if that is a terminal and the trace is a long one. */
#pragma once

#include <stdint.h>

/* Counts an event that was read. Enough of them make the trace a long one. */
void wh_progress_count_event(void);

/* `doing` must be static. With `all` 0, no share is shown. */
void wh_progress_show(const char *doing, uint64_t done, uint64_t all);

/* Must come before any other output. */
void wh_progress_clear(void);

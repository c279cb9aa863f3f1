/* One line of progress on stderr, if that is a terminal, once the work has taken long. */
#pragma once

#include <stdint.h>

/* Starts the work's clock. Nothing is shown outside such work. */
void wh_progress_begin(void);

/* Says what the work is at. `doing` must be static. With `all` 0, no share is shown. */
void wh_progress_show(const char *doing, uint64_t done, uint64_t all);

/* Erases the line, and ends the work if there is any. Must come before any other output. */
void wh_progress_end(void);

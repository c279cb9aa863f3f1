/* Which files the locks are on, and which other processes have them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Before the batch is taken: ends the polls that were given up, and looks for holders. */
void wh_settle_file_locks(uint64_t now, bool is_last);
void wh_emit_file_locks(void);

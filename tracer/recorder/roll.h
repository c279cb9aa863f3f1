/* How a process that may never reach the trace makes itself known. See probes/roll.h. */
#pragma once

#include "probes/events.h"

/* Returns false if there is no roll, or none within reach. */
bool wh_roll_sign(enum wh_obstacle obstacle);

/* The other way, for a forked child: a count in memory that it shares with its ancestors. */
void wh_roll_start(void);
void wh_roll_count_missing(void);
/* On the recorder's thread: turns that count into a notice. */
void wh_roll_collect(void);

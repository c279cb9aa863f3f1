/*
 * The roll of a recording: how the command learns of Python processes that are not in the
 * trace. It is a folder that the command makes, and in which any user may add a file. Each process
 * image adds one empty file as its tracer starts or declines to, before LTTng has a say.
 */
#pragma once

#include <inttypes.h>

/* With the number in WHOHELD_RUN. */
#define WH_ROLL_FOLDER "/dev/shm/whoheld-roll-%" PRIu64
/* That of a `record`, with the pid and start in /proc/PID/stat of the process at its root. */
#define WH_FAMILY_ROLL_FOLDER "/dev/shm/whoheld-roll-%" PRIu32 "-%" PRIu64

/*
 * With the `pid` and `process` of its events, and an `enum wh_obstacle`. A tracer that fails after
 * it has signed adds a second file, which differs in the obstacle.
 */
#define WH_ROLL_ENTRY "%" PRIu32 "-%" PRIx32 "-%u"

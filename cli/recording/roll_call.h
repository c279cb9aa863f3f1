/* Compares the roll of Python processes (probes/roll.h) with the trace, to count the missing. */
#pragma once

#include "cli/recording/scratch.h"
#include "probes/events.h"

/* Why a process is missing: an `enum wh_obstacle`, or one of these that `record` finds out. */
enum {
    WH_ABSENT_FOR_UNKNOWN_OBSTACLE = WH_COUNT_OF(obstacle),
    WH_ABSENT_QUIET,
    WH_ABSENT_NOT_PRELOADED,
    WH_ABSENCES,
};

struct wh_absences {
    uint64_t settled[WH_ABSENCES];   /* and taken off the roll */
    uint64_t explained[WH_ABSENCES]; /* at the last call, still on the roll with a reason */
    uint64_t awaited;                /* at the last call, overdue with none: they may yet turn up */
};

struct wh_roll {
    struct wh_scratch folder;
    GHashTable *present; /* for each process in the trace, its name on the roll */
    GHashTable *signers; /* the pids of living processes whose own tracers have signed */
};

/* `family` is the process at the root of a `record`, and otherwise 0. */
bool wh_roll_open(struct wh_roll *roll, uint64_t run, pid_t family, GError **error);

/* Puts a process on the roll, unless its tracer has. */
void wh_roll_sign(const struct wh_roll *roll, pid_t pid, unsigned absence);

/*
 * Takes those that are in the trace off the roll, so it must come before any of the trace is
 * deleted. With a NULL `ctf`, all count as present that gave no obstacle. `stopped` is when the
 * recording stopped, as from g_get_real_time, or 0 while it is on.
 */
void wh_roll_call(struct wh_roll *roll, const char *ctf, gint64 stopped,
                  struct wh_absences *absences);

void wh_roll_close(struct wh_roll *roll);

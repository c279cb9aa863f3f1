/*
 * The tracer's address space counts against a program's limits on memory. So a limit that the
 * program sets is raised by that much, and the program is shown the one that it asked for.
 */
#pragma once

#include "probes/events.h"

#include <sys/resource.h>
#include <sys/types.h>

enum {
    WH_LIMITS_NOTE_SIZE = 128
};

/* Whether limits that were inherited, and cannot be raised, rule the tracer out. */
enum wh_obstacle wh_limits_obstacle(void);
/* Whether LTTng could start again now without running out of memory, at which it aborts. */
bool wh_limits_leave_room(void);
bool wh_limits_spare_threads(const struct rlimit *limit);
/* Whether half the places for threads may be taken. Each traced child takes four. */
bool wh_limits_are_crowded(void);

/* These bracket the tracer's first start. */
void wh_limits_begin_measuring(void);
void wh_limits_end_measuring(void);

bool wh_limit_is_padded(int resource);
/* prlimit() of this process, for a resource that is padded. */
int wh_limit_exchange(int resource, const struct rlimit *wanted, struct rlimit *old);

/*
 * Gives another process the limits that were asked for. This one, 0, gets only the soft ones, since
 * its exec may fail and a hard one cannot be raised again.
 */
void wh_limits_unpad(pid_t process);
/* The variable by which the tracer in the next program sets them all. False if there is no need. */
bool wh_limits_write_note(char note[static WH_LIMITS_NOTE_SIZE]);
/* After an exec that failed. */
void wh_limits_pad_again(void);

/* Only a tracer that starts meanwhile signs the roll of a `record`. The rest are found in /proc. */
#pragma once

#include "cli/recording/roll_call.h"
#include "outside/proc.h"

/* Does it have the threads of a tracer that is at work? */
bool wh_census_has_tracer(pid_t pid);

/* Puts it on the roll if it runs Python. False if it does not, or if it is too soon to tell. */
bool wh_census_take(const struct wh_roll *roll, const struct wh_proc *proc);

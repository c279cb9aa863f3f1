#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* For a prlimit(): returns whether the tracer has made it for the program, with this `result`. */
bool wh_takes_over_limit(pid_t process, int resource, const void *wanted, void *old, int *result);

/* `record`, for a process that has no preload. */
#pragma once

#include <signal.h>

/* Samples it as wh_settings say, until one of `requests` comes. Returns the exit status. */
int wh_record_from_outside(const sigset_t *requests);

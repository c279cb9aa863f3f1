/* Locks on files: flock(), fcntl() and lockf(). The kernel says which process has each. */
#pragma once

#include "outside/actor.h"
#include "tracer/recorder/kernel.h"

/* False if the call waits for no such lock. */
bool wh_find_file_wait(pid_t pid, struct wh_far_actor *thread, const struct wh_kernel_call *call);
/*
 * Finds the process that the lock is refused for, in the text of /proc/locks. Reading that holds up
 * every lock on the machine for a moment.
 */
void wh_find_file_holder(pid_t pid, struct wh_seen_instance *lock, const char *all_locks);
/*
 * Claims anew each lock that the process has, for the one thread that can be told to have it. It is
 * for rare use: the reading keeps a file open, and so its lock, a moment past a close().
 */
void wh_claim_file_locks(pid_t pid, GPtrArray *threads);

/* What a thread waits for that sleeps on one of Python's semaphores. */
#pragma once

#include "outside/actor.h"

/* The address that the thread is parked at, from 3.13; else NULL. */
const char *wh_far_parked_at(const char *semaphore, const char *stack_pointer);
/* Sets the thread's wait. False if the semaphore is not known to be Python's. */
bool wh_find_python_wait(struct wh_far_actor *thread, const char *semaphore,
                         const char *stack_pointer);
/* Whether a thread that sleeps at this address waits for the end of that Thread. */
bool wh_far_ends_at(const PyObject *thread, const char *address);

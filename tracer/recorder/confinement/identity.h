/*
 * The kernel keeps ids and capabilities for each thread. glibc repeats a change of ids on them all,
 * and aborts if they do not fare alike.
 */
#pragma once

#include <stdbool.h>

/* The tracer's threads now have the caller's. All of these keep errno. */
void wh_identity_note(void);
bool wh_identity_is_shared(void);
/* Whether the tracer's threads have a capability that the caller has given up for good. */
bool wh_identity_has_shrunk(void);

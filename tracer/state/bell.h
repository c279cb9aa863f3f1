/* How the program's threads wake the recorder, and ask it for a keyframe. */
#pragma once

#include "tracer/base/common.h"

/* Safe in a signal handler. */
void wh_bell_ring(void);
/* Returns once one that began after the call is out, with how many sessions took it; or gives up.
 */
unsigned wh_bell_request_keyframe(void);

/* The rest is the recorder's. */

uint32_t wh_bell_rings(void);
/* Sleeps, unless the bell has rung since it had that many. */
void wh_bell_wait(uint32_t rings, uint64_t ns);
bool wh_bell_has_request(uint32_t *latest);
void wh_bell_answer(uint32_t latest, unsigned takers);

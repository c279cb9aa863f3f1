/* The chain of waits at one time. A finding's roots are of the whole recording. */
#pragma once

#include "analysis/findings/finding.h"

/* A new part, which takes up much of that time and leads past the victim; or NULL. */
struct wh_part *wh_chain_during(const struct wh_actor *victim, uint64_t start_ns,
                                uint64_t duration_ns);
/* The same for the worst incident, from the victim that is furthest from the culprit. */
struct wh_part *wh_chain_of_incident(const struct wh_finding *finding);

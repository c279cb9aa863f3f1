/*
 * Bounds the bytes that a process writes each second. As its credit runs out, evidence is
 * thinned, and at last keyframes are put off.
 */
#pragma once

#include "tracer/base/common.h"

/* Gives all the credit that there can be, so that even a short recording has some keyframes. */
void wh_budget_refill(uint64_t now);
/* Adds what has been earned until now, and returns whether that is enough for a keyframe. */
bool wh_budget_allows_keyframe(uint64_t now);
/* Pays for a keyframe. Full ones have a budget of their own. */
void wh_budget_pay(uint64_t bytes);
/* How long after a full keyframe of this size the next is due. */
uint64_t wh_budget_full_interval_ns(uint64_t bytes);

/* How many events of each type of evidence the next keyframe may have. */
uint32_t wh_budget_evidence(void);

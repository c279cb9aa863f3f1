/* Sleeping on a word until another of the process's threads changes it. All keep errno. */
#pragma once

#include "tracer/base/common.h"

#define WH_NEVER UINT64_MAX

/* Returns false if the word still has that value after `patience_ns`. */
bool wh_wait_while(uint32_t *word, uint32_t value, uint64_t patience_ns);
void wh_wake_all(uint32_t *word);
/* Unlike nanosleep, this is no cancellation point. */
void wh_pause(uint64_t ns);

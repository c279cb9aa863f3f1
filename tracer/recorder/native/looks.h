/* Now and then, looks at the C frames of the threads that stay at one Python line. */
#pragma once

#include "tracer/base/common.h"

/* For a new recorder. */
void wh_looks_start(void);
/* After each sample. */
void wh_look(uint64_t now, uint64_t interval_ns);
/* Lets go of what the kernel keeps for that. */
void wh_looks_rest(void);

/* What kept the process off the cores: other processes, a quota, or a stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it for each sample. Returns the part of the interval in which the process was not stopped.
 */
uint64_t wh_cores_deduct_stop(uint64_t now, uint64_t interval_ns);
/* Call it in each keyframe. Reading the machine's load is dear, and is done only if `with_load`. */
void wh_emit_cores(bool with_load);

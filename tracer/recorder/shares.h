/* Names each shared semaphore by the file that it is mapped from, as every process sees it. */
#pragma once

#include <stdint.h>

void wh_emit_shares(void);
/* Adds the depth of each queue that this process takes from to its resource's `queues`. */
void wh_shares_add_depths(uint64_t now);

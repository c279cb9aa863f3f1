/* What counts as long, both to the tracer and to sampling from outside. */
#pragma once

#include <stdint.h>

/* A callback that lasts this long has an event of its own. */
#define WH_LONG_CALLBACK_NS 20000000ULL

/* How long a waiter must be kept from the GIL for it to be a stall. */
static inline uint64_t wh_shortest_stall_ns(uint64_t switch_interval_ns)
{
    const uint64_t least_ns = 20000000, intervals_ns = 4 * switch_interval_ns;
    return intervals_ns > least_ns ? intervals_ns : least_ns;
}

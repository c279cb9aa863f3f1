/* Counts of what the tracer missed, for the report to announce. */
#pragma once

#include "probes/events.h"
#include "tracer/base/common.h"

extern uint64_t wh_notices[WH_COUNT_OF(limit)];

static inline void wh_notice(enum wh_limit limit)
{
    WH_ADD(wh_notices[limit], 1);
}

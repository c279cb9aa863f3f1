/*
 * A total of time, open intervals included, in one word: one thread runs it and another reads it
 * at any moment with no lock. The top 56 bits (two years) hold the ends less the starts, and the
 * low 8 count the open intervals. Stopwatches add: a stop may go to another than its start.
 */
#pragma once

#include "tracer/base/common.h"

typedef uint64_t wh_stopwatch;

static inline wh_stopwatch wh_stopwatch_stop_term(uint64_t now)
{
    return (now << 8) - 1;
}

static inline void wh_stopwatch_start(wh_stopwatch *watch, uint64_t now)
{
    WH_STORE(*watch, *watch - wh_stopwatch_stop_term(now));
}

static inline void wh_stopwatch_stop(wh_stopwatch *watch, uint64_t now)
{
    WH_STORE(*watch, *watch + wh_stopwatch_stop_term(now));
}

static inline uint64_t wh_stopwatch_read(wh_stopwatch watch, uint64_t now)
{
    int64_t total = (int64_t)(watch + (watch & 0xff) * wh_stopwatch_stop_term(now));
    return total < 0 ? 0 : (uint64_t)total >> 8;
}

/* Arithmetic that every stage needs. */
#pragma once

#include <stdint.h>

/* For sorting: -1, 0 or 1. */
#define WH_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Stops at 0. */
static inline uint64_t wh_minus(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* That share of `value`, rounded down. 0 if `all` is 0. */
static inline uint64_t wh_scale(uint64_t value, uint64_t part, uint64_t all)
{
    return all ? (uint64_t)((unsigned __int128)value * part / all) : 0;
}

/* 0 if `all` is 0. */
static inline double wh_share(uint64_t part, uint64_t all)
{
    return all ? (double)part / (double)all : 0;
}

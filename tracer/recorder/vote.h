/* Boyer and Moore's vote: a stack seen in most samples is the one that is left. */
#pragma once

#include "tracer/base/common.h"

static inline void wh_cast_vote(uint32_t *leader, uint8_t *votes, uint32_t stack)
{
    if (!*votes)
        WH_STORE(*leader, stack);
    if (*leader != stack)
        --*votes;
    else if (*votes < UINT8_MAX)
        ++*votes;
}

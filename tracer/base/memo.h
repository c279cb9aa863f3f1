/* One slot of a cache shared without locks. A torn slot fails its check and reads as a miss. */
#pragma once

#include "tracer/base/common.h"

struct wh_memo {
    uint64_t check;
    uint64_t value;
};

static inline bool wh_memo_get(const struct wh_memo *memo, uint64_t hash, uint64_t *value)
{
    *value = WH_LOAD(memo->value);
    return (WH_LOAD(memo->check) ^ *value) == hash;
}

static inline void wh_memo_set(struct wh_memo *memo, uint64_t hash, uint64_t value)
{
    WH_STORE(memo->value, value);
    WH_STORE(memo->check, hash ^ value);
}

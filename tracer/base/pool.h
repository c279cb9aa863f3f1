/*
 * Fixed-size records from one mapping, with no lock, so safe under the allocator's own mutex and
 * across fork. A record's memory never changes type: a stale pointer reads nonsense but is safe.
 */
#pragma once

#include "tracer/base/common.h"

struct wh_pool {
    uint32_t record_size;
    uint32_t capacity;
    char *records;
    uint32_t *next_free;
    uint64_t free_top; /* a change count, against ABA, above the top record's number */
    uint32_t used;     /* records ever handed out: the bound for a scan */
};

#define WH_POOL(type, count)                             \
    {                                                    \
        .record_size = sizeof(type), .capacity = (count) \
    }

/* Zeroed address space that costs memory only once touched, or NULL. */
void *wh_reserve(size_t size);

bool wh_pool_map(struct wh_pool *pool);
/* Returns NULL when full. A record is zero the first time, and later as it was given back. */
void *wh_pool_take(struct wh_pool *pool);
void wh_pool_give(struct wh_pool *pool, void *record);

/* Records are numbered from 1. */
static inline void *wh_pool_record(const struct wh_pool *pool, uint32_t number)
{
    return pool->records + (size_t)(number - 1) * pool->record_size;
}

static inline uint32_t wh_pool_number(const struct wh_pool *pool, const void *record)
{
    return (uint32_t)(((const char *)record - pool->records) / pool->record_size) + 1;
}

static inline bool wh_pool_has(const struct wh_pool *pool, const void *record)
{
    return (uintptr_t)record - (uintptr_t)pool->records <
           (size_t)pool->capacity * pool->record_size;
}

/* Visits every record ever handed out, whether or not it was given back. */
#define WH_POOL_EACH(type, record, pool)                                   \
    for (__typeof__(type) *(record) = (type *)(pool).records,              \
                          *record##_end = (record) + WH_LOAD((pool).used); \
         (record) < record##_end; (record)++)

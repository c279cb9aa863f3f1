/*
 * Fixed-size records from one mapping, with no lock, so safe under the allocator's own mutex and
 * across fork. A record's memory never changes type: a stale pointer reads nonsense but is safe.
 */
#pragma once

#include "tracer/base/common.h"

struct wh_slab {
    uint32_t record_size;
    uint32_t capacity;
    char *records;
    uint32_t *next_free;
    uint64_t free_top; /* a change count, against ABA, above the top record's number */
    uint32_t used;     /* records ever handed out: the bound for a scan */
};

#define WH_SLAB(type, count)                             \
    {                                                    \
        .record_size = sizeof(type), .capacity = (count) \
    }

/* Zeroed address space that costs memory only once touched, or NULL. */
void *wh_reserve(size_t size);

bool wh_slab_reserve(struct wh_slab *slab);
/* Returns NULL when full. A record is zero the first time, and later as it was given back. */
void *wh_slab_take(struct wh_slab *slab);
void wh_slab_give(struct wh_slab *slab, void *record);

/* Records are numbered from 1. */
static inline void *wh_slab_record(const struct wh_slab *slab, uint32_t number)
{
    return slab->records + (size_t)(number - 1) * slab->record_size;
}

static inline uint32_t wh_slab_number(const struct wh_slab *slab, const void *record)
{
    return (uint32_t)(((const char *)record - slab->records) / slab->record_size) + 1;
}

static inline bool wh_slab_has(const struct wh_slab *slab, const void *record)
{
    return (uintptr_t)record - (uintptr_t)slab->records <
           (size_t)slab->capacity * slab->record_size;
}

/* Visits every record ever handed out, whether or not it was given back. */
#define WH_SLAB_EACH(type, record, slab)                                   \
    for (__typeof__(type) *(record) = (type *)(slab).records,              \
                          *record##_end = (record) + WH_LOAD((slab).used); \
         (record) < record##_end; (record)++)

#include "tracer/base/pool.h"

#include <sys/mman.h>

void *wh_reserve(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

bool wh_pool_map(struct wh_pool *pool)
{
    pool->records = wh_reserve((size_t)pool->capacity * pool->record_size);
    pool->next_free = wh_reserve((pool->capacity + 1) * sizeof *pool->next_free);
    return pool->records && pool->next_free;
}

static uint64_t with_top(uint64_t top, uint32_t number)
{
    return ((top >> 32) + 1) << 32 | number;
}

void *wh_pool_take(struct wh_pool *pool)
{
    for (uint64_t top = WH_LOAD(pool->free_top); (uint32_t)top;) {
        uint32_t number = (uint32_t)top;
        if (WH_REPLACE(pool->free_top, &top, with_top(top, WH_LOAD(pool->next_free[number]))))
            return wh_pool_record(pool, number);
    }
    for (uint32_t used = WH_LOAD(pool->used); used < pool->capacity;)
        if (WH_REPLACE(pool->used, &used, used + 1))
            return wh_pool_record(pool, used + 1);
    return NULL;
}

void wh_pool_give(struct wh_pool *pool, void *record)
{
    uint32_t number = wh_pool_number(pool, record);
    uint64_t top = WH_LOAD(pool->free_top);
    do
        WH_STORE(pool->next_free[number], (uint32_t)top);
    while (!WH_REPLACE(pool->free_top, &top, with_top(top, number)));
}

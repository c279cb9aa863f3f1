#include "tracer/base/slab.h"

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

bool wh_slab_reserve(struct wh_slab *slab)
{
    slab->records = wh_reserve((size_t)slab->capacity * slab->record_size);
    slab->next_free = wh_reserve((slab->capacity + 1) * sizeof *slab->next_free);
    return slab->records && slab->next_free;
}

static uint64_t with_top(uint64_t top, uint32_t number)
{
    return ((top >> 32) + 1) << 32 | number;
}

void *wh_slab_take(struct wh_slab *slab)
{
    for (uint64_t top = WH_LOAD(slab->free_top); (uint32_t)top;) {
        uint32_t number = (uint32_t)top;
        if (WH_REPLACE(slab->free_top, &top, with_top(top, WH_LOAD(slab->next_free[number]))))
            return wh_slab_record(slab, number);
    }
    for (uint32_t used = WH_LOAD(slab->used); used < slab->capacity;)
        if (WH_REPLACE(slab->used, &used, used + 1))
            return wh_slab_record(slab, used + 1);
    return NULL;
}

void wh_slab_give(struct wh_slab *slab, void *record)
{
    uint32_t number = wh_slab_number(slab, record);
    uint64_t top = WH_LOAD(slab->free_top);
    do
        WH_STORE(slab->next_free[number], (uint32_t)top);
    while (!WH_REPLACE(slab->free_top, &top, with_top(top, number)));
}

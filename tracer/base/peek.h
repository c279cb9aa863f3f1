/* Reads memory that another thread may be freeing. The kernel copies it, so nothing can fault. */
#pragma once

#include "tracer/base/common.h"

/* Call at start-up and after a fork. Until then, and if not `allowed`, every read fails. */
void wh_peek_start(bool allowed);
bool wh_peek_works(void);
bool wh_peek(const void *address, void *copy, size_t size);

static inline void *wh_peek_pointer(const void *base, size_t offset)
{
    void *pointer;
    return wh_peek((const char *)base + offset, &pointer, sizeof pointer) ? pointer : NULL;
}

/* Who is running the initialiser behind a static guard or a once flag, by its address. */
#pragma once

#include "tracer/base/common.h"

struct wh_initialising {
    const void *address;
    uint32_t actor; /* 0 if unknown */
    uint32_t stack;
};

enum {
    WH_INITIALISING_BITS = 10
};

/* Addresses share these. The first keeps the slot, since the longest is the one waited for. */
extern struct wh_initialising wh_initialisings[1 << WH_INITIALISING_BITS];

void wh_initialising_begin(struct wh_initialising running);
void wh_initialising_end(const void *address);
struct wh_initialising wh_initialising_at(const void *address);

/* This process and its ancestors, any of which `whoheld record` may be recording. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct wh_ancestor {
    uint32_t pid;
    uint64_t start; /* in clock ticks since boot */
};

/* Nearest first. A forked child keeps those that it inherits, even once it is an orphan. */
const struct wh_ancestor *wh_lineage(size_t *count);

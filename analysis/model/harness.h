/* What a notebook's kernel or a test runner, which only runs the program, tells of itself. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Code that is in no file. */
struct wh_cell {
    const char *name, *text;
};

struct wh_harness {
    GHashTable *threads; /* the tids of its own */
    uint32_t loop_tid;   /* the program runs as one callback of its loop on this thread; or 0 */
    GHashTable *cells;   /* struct wh_cell, by the file's name that its code has */
};

/* All take a NULL harness. */

/* Whether the loop and the tasks of that thread are the harness's, and stand still meanwhile. */
static inline bool wh_harness_has_loop(const struct wh_harness *harness, uint32_t tid)
{
    return harness && tid && tid == harness->loop_tid;
}

static inline bool wh_harness_has(const struct wh_harness *harness, uint32_t tid)
{
    return harness && g_hash_table_contains(harness->threads, GUINT_TO_POINTER(tid));
}

static inline const struct wh_cell *wh_harness_cell(const struct wh_harness *harness,
                                                    const char *file)
{
    return harness && file ? g_hash_table_lookup(harness->cells, file) : NULL;
}

/* Makes, frees and loops over GLib's containers. */
#pragma once

#include <glib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names

#define WH_ARRAY_OF(type) g_array_new(FALSE, FALSE, sizeof(type))

/* WH_UNREF(g_array, a, b) */
#define WH_UNREF(sort, ...)                                                  \
    for (void **each = (void *[]){__VA_ARGS__, NULL}; *each != NULL; each++) \
    sort##_unref(*each)

/* `type *item` is each pointer of a GPtrArray. */
#define WH_EACH(type, item, array)                                                               \
    for (type **item##_at = (type **)(array)->pdata, *item;                                      \
         item##_at && item##_at < (type **)(array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)

/* `type *item` points at each element of a GArray. */
#define WH_EACH_IN(type, item, array)                \
    for (type *item = (type *)(void *)(array)->data; \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)

/* `type *item` is each value of a GHashTable. */
#define WH_EACH_VALUE(type, item, map)                                                         \
    for (GHashTableIter item##_at, *item##_once = wh_each_start(&item##_at, map); item##_once; \
         item##_once = NULL)                                                                   \
        for (type * item; (item = wh_each_next(&item##_at));)

// NOLINTEND(bugprone-macro-parentheses)

static inline GHashTableIter *wh_each_start(GHashTableIter *iterator, GHashTable *map)
{
    g_hash_table_iter_init(iterator, map);
    return iterator;
}

static inline void *wh_each_next(GHashTableIter *iterator)
{
    void *value;
    return g_hash_table_iter_next(iterator, NULL, &value) ? value : NULL;
}

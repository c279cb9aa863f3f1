#include "analysis/model/pools.h"

#include "analysis/model/each.h"

#include <string.h>

/* "Pool-1_12" gives "Pool-1_*": the last number counts threads, and others tell pools apart. */
static char *pattern_of(const char *name)
{
    size_t end = strlen(name);
    /* Python adds the target, as in "Thread-7 (work2)". */
    const char *target = g_str_has_suffix(name, ")") ? g_strrstr(name, " (") : NULL;
    if (target)
        end = (size_t)(target - name);
    while (end > 0 && !g_ascii_isdigit(name[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && g_ascii_isdigit(name[start - 1]))
        start--;
    return end ? g_strdup_printf("%.*s*%s", (int)start, name, name + end) : g_strdup(name);
}

void wh_pool_merge(struct wh_pool *into, const struct wh_pool *from)
{
    into->size += from->size;
    into->life_ns += from->life_ns;
    for (int state = 0; state < WH_STATES; state++)
        into->sum.time_ns[state] += from->sum.time_ns[state];
}

static uint64_t busy_ns(const struct wh_pool *pool)
{
    const uint64_t *time_ns = pool->sum.time_ns;
    return time_ns[WH_GIL_HELD] + time_ns[WH_GIL_WAIT] + time_ns[WH_LOCK_WAIT] +
           time_ns[WH_NOGIL_CPU];
}

int wh_pool_compare(const void *a, const void *b)
{
    return WH_COMPARE(busy_ns(*(struct wh_pool *const *)b), busy_ns(*(struct wh_pool *const *)a));
}

static void form_pools(struct wh_pooling *pooling, const struct wh_process *process, bool unfold)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (struct wh_thread, thread, process->threads) {
        char *pattern = pattern_of(thread->name);
        gsize size = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, pattern));
        g_hash_table_insert(sizes, pattern, GSIZE_TO_POINTER(size + 1));
    }
    g_autoptr(GHashTable) by_pattern = g_hash_table_new(g_str_hash, g_str_equal);
    WH_EACH (struct wh_thread, thread, process->threads) {
        g_autofree char *pattern = pattern_of(thread->name);
        bool folds =
            !unfold && GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, pattern)) >= WH_SMALLEST_POOL;
        struct wh_pool *pool = folds ? g_hash_table_lookup(by_pattern, pattern) : NULL;
        if (!pool) {
            pool = g_new0(struct wh_pool, 1);
            pool->sum.id = thread->id;
            pool->sum.name = folds ? wh_intern(process->recording, pattern) : thread->name;
            g_ptr_array_add(pooling->pools, pool);
            if (folds)
                g_hash_table_insert(by_pattern, (void *)pool->sum.name, pool);
        }
        wh_pool_merge(pool, &(struct wh_pool){*thread, thread->end_ns - thread->start_ns, 1});
        g_hash_table_insert(pooling->pool_of, thread, pool);
    }
}

static void pool_blockages(struct wh_pooling *pooling, const struct wh_process *process)
{
    g_autoptr(GHashTable) rows = wh_blockage_table_new();
    WH_EACH (struct wh_blockage, part, process->blockages) {
        struct wh_blockage key = {
            .resource = part->resource,
            .holder = g_hash_table_lookup(pooling->pool_of, part->holder) ?: part->holder,
            .waiter = g_hash_table_lookup(pooling->pool_of, part->waiter) ?: part->waiter,
            .stack = part->stack,
        };
        struct wh_blockage *row = g_hash_table_lookup(rows, &key);
        if (!row) {
            g_hash_table_add(rows, row = g_memdup2(&key, sizeof key));
            g_ptr_array_add(pooling->blockages, row);
        }
        row->time_ns += part->time_ns;
        for (size_t i = 0; i < G_N_ELEMENTS(row->doing); i++)
            row->doing[i] += part->doing[i] * (double)part->time_ns;
    }
    WH_EACH (struct wh_blockage, row, pooling->blockages) {
        double sampled = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(row->doing); i++)
            sampled += row->doing[i];
        for (size_t i = 0; sampled > 0 && i < G_N_ELEMENTS(row->doing); i++)
            row->doing[i] /= sampled;
    }
    g_ptr_array_sort(pooling->blockages, wh_blockage_compare);
}

struct wh_pooling *wh_pool_threads(const struct wh_process *process, bool unfold)
{
    struct wh_pooling *pooling = g_new(struct wh_pooling, 1);
    pooling->pools = g_ptr_array_new_with_free_func(g_free);
    pooling->pool_of = g_hash_table_new(NULL, NULL);
    pooling->blockages = g_ptr_array_new_with_free_func(g_free);
    form_pools(pooling, process, unfold);
    pool_blockages(pooling, process);
    return pooling;
}

void wh_pooling_free(struct wh_pooling *pooling)
{
    g_ptr_array_unref(pooling->pools);
    g_hash_table_unref(pooling->pool_of);
    g_ptr_array_unref(pooling->blockages);
    g_free(pooling);
}

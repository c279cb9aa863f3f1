#include "analysis/live/figures.h"

#include "analysis/findings/rule.h"

bool wh_counts_as_lock(const struct wh_resource *resource)
{
    return resource->usages->len &&
           (resource->category == WH_CATEGORY_GIL || resource->category == WH_CATEGORY_LOCK ||
            wh_has_slots(resource) || wh_is_pool(resource));
}

enum wh_op wh_lock_op(const struct wh_resource *lock)
{
    return wh_is_pool(lock) ? wh_borrow_op(lock) : wh_take_op(lock);
}

bool wh_has_hold_time(const struct wh_resource *lock)
{
    return !lock->waits_only || (lock->process->from_outside &&
                                 (wh_is_gil(lock) || lock->total[wh_lock_op(lock)].held_ns));
}

bool wh_counts_as_queue(const struct wh_resource *resource)
{
    return resource->category == WH_CATEGORY_QUEUE &&
           (resource->usages->len || resource->queue.max_depth);
}

bool wh_has_depth(const struct wh_resource *queue)
{
    return !queue->waits_only || queue->queue.max_depth;
}

unsigned wh_count_waiters(const struct wh_resource *resource, enum wh_op op)
{
    unsigned count = 0;
    WH_EACH_IN (const struct wh_open, wait, wh_final_moment(resource->process)->waits)
        count += wait->resource == resource && wait->op == op;
    return count;
}

unsigned wh_count_busy_workers(const struct wh_resource *queue)
{
    g_autoptr(GHashTable) workers = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_open, hold, wh_final_moment(queue->process)->holds) {
        if (hold->resource == queue && hold->loan && !hold->actor->ended)
            g_hash_table_add(workers, hold->actor);
    }
    return g_hash_table_size(workers);
}

const struct wh_stack *wh_where_loop_lags(const struct wh_loop *loop)
{
    const struct wh_loop_sample *heaviest = loop->samples->len ? (void *)loop->samples->data : NULL;
    const struct wh_stack *stack = heaviest ? heaviest->tally.stack : NULL;
    uint64_t longest_ns = 0;
    WH_EACH_IN (const struct wh_long_callbacks, callbacks, loop->long_callbacks) {
        if (callbacks->longest->duration_ns > longest_ns && callbacks->place.stack) {
            longest_ns = callbacks->longest->duration_ns;
            stack = callbacks->place.stack;
        }
    }
    return stack;
}

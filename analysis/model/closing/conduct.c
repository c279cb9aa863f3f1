/* What a holder did, from its own history, where the tracer could not tell that it was awaited. */
#include "analysis/model/closing/closing.h"

struct wh_tally wh_conduct_at(struct wh_actor *actor, uint64_t at_ns, uint64_t *until_ns)
{
    const struct wh_history *history = &actor->thread->process->history;
    const struct wh_example *wait =
        wh_history_at(history, WH_STRAND_WAITS, actor->id, at_ns, until_ns);
    const struct wh_example *work =
        wait ?: wh_history_at(history, WH_STRAND_WORK, actor->id, at_ns, until_ns);
    if (!work)
        return (struct wh_tally){.actor = actor};
    return (struct wh_tally){.actor = actor,
                             .waits_for = wait ? wait->resource : NULL,
                             .stack = work->stack,
                             .state = work->state,
                             .activity = wait                        ? WH_DOING_WAIT
                                         : work->syscall             ? work->syscall->activity
                                         : work->state == WH_BLOCKED ? WH_DOING_UNKNOWN
                                                                     : WH_DOING_COMPUTE};
}

/* Such a lock's holder is known only as it lets go, and so wakes a waiter. */
static void sample_wakers(struct wh_resource *lock)
{
    g_autoptr(GHashTable) samples = wh_tally_index_new();
    WH_EACH (const struct wh_example, wait, lock->known_waits) {
        for (uint64_t at_ns = wait->start_ns, until_ns; wait->waker && at_ns < wh_woken_at(wait);
             at_ns = until_ns) {
            until_ns = wh_woken_at(wait);
            struct wh_tally sample = wh_conduct_at(wait->waker, at_ns, &until_ns);
            sample.resource = lock;
            if (sample.stack && sample.waits_for != lock)
                wh_tally_add(samples, lock->blame_samples, sample, 1, until_ns - at_ns);
        }
    }
    g_ptr_array_sort(lock->blame_samples, wh_tally_compare);
}

void wh_close_conduct(struct wh_closing *closing)
{
    WH_EACH (struct wh_resource, lock, closing->process->resources)
        if (lock->category == WH_CATEGORY_LOCK && lock->waits_only && wh_has(lock, WH_IS_NATIVE) &&
            !lock->blame_samples->len)
            sample_wakers(lock);
}

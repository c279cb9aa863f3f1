#include "analysis/model/shared.h"

#include "analysis/model/each.h"

const struct wh_example *wh_hold_at(const struct wh_example *wait, uint64_t at_ns,
                                    uint64_t *until_ns)
{
    const struct wh_process *process = wait->resource->process;
    const struct wh_shared *shared = wh_shared_of(process, wait->instance);
    if (!shared)
        return wh_history_at(&process->history, WH_STRAND_HOLDS, wait->instance, at_ns, until_ns);
    /* Of two that seem to have it, the earlier has had it released by another process. */
    const struct wh_example *latest = NULL;
    WH_EACH_IN (const struct wh_copy, copy, shared->copies) {
        const struct wh_example *hold = wh_history_at(
            &copy->resource->process->history, WH_STRAND_HOLDS, copy->instance, at_ns, until_ns);
        /* A reader of a file that wants to write is not in its own way. */
        if (hold && hold->actor == wait->actor && wh_has(wait->resource, WH_BELONGS_TO_PROCESS))
            continue;
        if (hold && (!latest || hold->start_ns > latest->start_ns))
            latest = hold;
    }
    return latest;
}

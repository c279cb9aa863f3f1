#include "analysis/model/shared.h"

#include "analysis/model/each.h"

const struct wh_example *wh_hold_at(const struct wh_process *process, uint32_t instance,
                                    uint64_t at_ns, uint64_t *until_ns)
{
    const struct wh_shared *shared = wh_shared_of(process, instance);
    if (!shared)
        return wh_history_at(&process->history, WH_STRAND_HOLDS, instance, at_ns, until_ns);
    /* Of two that seem to have it, the earlier has had it released by another process. */
    const struct wh_example *latest = NULL;
    WH_EACH_IN (const struct wh_copy, copy, shared->copies) {
        const struct wh_example *hold = wh_history_at(
            &copy->resource->process->history, WH_STRAND_HOLDS, copy->instance, at_ns, until_ns);
        if (hold && (!latest || hold->start_ns > latest->start_ns))
            latest = hold;
    }
    return latest;
}

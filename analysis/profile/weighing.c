#include "analysis/profile/weighing.h"

#include "analysis/model/native.h"

static const struct wh_function unsampled = WH_PLACEHOLDER("<not sampled>");
const struct wh_stack wh_unsampled_stack = {.function = &unsampled};

void wh_add_weight(GHashTable *owners, const void *thread_or_role, struct wh_weight weight)
{
    static const struct wh_function nothing = WH_PLACEHOLDER("<no Python stack>");
    static const struct wh_stack no_stack = {.function = &nothing};
    weight.stack = weight.stack ?: &no_stack;
    struct wh_thread_stacks *stacks = g_hash_table_lookup(owners, thread_or_role);
    if (stacks && weight.time_ns)
        g_array_append_val(stacks->weights, weight);
}

void wh_add_sample(GHashTable *owners, const struct wh_tally *sample, enum wh_state state,
                   uint64_t time_ns)
{
    const struct wh_thread *thread = sample->actor->thread;
    const GPtrArray *looks = thread->process->recording->options.native
                                 ? wh_native_samples(sample->actor, sample->stack)
                                 : NULL;
    uint64_t looked_ns = 0;
    for (guint i = 0; looks && i < looks->len; i++) {
        const struct wh_tally *look = looks->pdata[i];
        looked_ns += look->state == sample->state ? look->time_ns : 0;
    }
    const struct wh_role *role = (sample->task ?: sample->actor)->role;
    struct wh_weight rest = {sample->stack, state, sample->count, time_ns, sample->resource, role};
    if (!looked_ns)
        wh_add_weight(owners, thread, rest);
    wh_add_weight(owners, sample->actor->role, rest);
    /* Each takes its share of what is left, so that the parts add up exactly. */
    for (guint i = 0; looked_ns; i++) {
        const struct wh_tally *look = looks->pdata[i];
        if (look->state != sample->state)
            continue;
        struct wh_weight part = rest;
        part.stack = look->stack;
        part.samples = wh_scale(rest.samples, look->time_ns, looked_ns);
        part.time_ns = wh_scale(rest.time_ns, look->time_ns, looked_ns);
        wh_add_weight(owners, thread, part);
        rest.samples -= part.samples;
        rest.time_ns -= part.time_ns;
        looked_ns -= look->time_ns;
    }
}

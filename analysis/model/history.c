#include "analysis/model/history.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

void wh_history_add(struct wh_history *history, const struct wh_example *example)
{
    enum wh_strand strand = example->type == WH_EXAMPLE_HOLD                 ? WH_STRAND_HOLDS
                            : example->syscall && !example->actor->role      ? WH_STRAND_SYSCALLS
                            : example->type == WH_EXAMPLE_STRETCH            ? WH_STRAND_WORK
                            : example->resource->category == WH_CATEGORY_GIL ? WH_STRAND_GIL_WAITS
                                                                             : WH_STRAND_WAITS;
    if (example->duration_ns)
        g_array_append_vals(history->strands[strand], example, 1);
}

static uint32_t id_of(const struct wh_example *example)
{
    return example->type == WH_EXAMPLE_HOLD ? example->instance : example->actor->id;
}

static int by_id_and_time(const void *first, const void *second)
{
    const struct wh_example *a = first, *b = second;
    return WH_COMPARE(id_of(a), id_of(b)) ?: WH_COMPARE(a->start_ns, b->start_ns) ?: WH_COMPARE(a->duration_ns, b->duration_ns);
}

void wh_history_sort(struct wh_history *history)
{
    for (int strand = 0; strand < WH_STRANDS; strand++) {
        GArray *examples = history->strands[strand];
        g_array_sort(examples, by_id_and_time);
        struct wh_example *all = (void *)examples->data;
        guint kept = 0;
        WH_EACH_IN (const struct wh_example, example, examples)
            if (!kept || by_id_and_time(&all[kept - 1], example))
                all[kept++] = *example;
        g_array_set_size(examples, kept);
    }
}

const struct wh_example *wh_history_at(const struct wh_history *history, enum wh_strand strand,
                                       uint32_t id, uint64_t at_ns, uint64_t *until_ns)
{
    const GArray *examples = history->strands[strand];
    const struct wh_example *all = (const void *)examples->data;
    guint next = 0;
    for (guint high = examples->len; next < high;) {
        guint middle = (next + high) / 2;
        if ((WH_COMPARE(id_of(&all[middle]), id) ?: WH_COMPARE(all[middle].start_ns, at_ns)) <= 0)
            next = middle + 1;
        else
            high = middle;
    }
    if (next < examples->len && id_of(&all[next]) == id)
        *until_ns = MIN(*until_ns, all[next].start_ns);
    if (!next || id_of(&all[next - 1]) != id || wh_example_end(&all[next - 1]) <= at_ns)
        return NULL;
    *until_ns = MIN(*until_ns, wh_example_end(&all[next - 1]));
    return &all[next - 1];
}

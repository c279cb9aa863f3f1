/* Finds the recorded holds of one instance at one time. */
#include "analysis/picture/timeline.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

static int by_instance(const struct wh_example *a, const struct wh_example *b)
{
    return WH_COMPARE(a->resource->id, b->resource->id) ?: WH_COMPARE(a->instance, b->instance);
}

static int by_instance_and_start(const void *first, const void *second)
{
    const struct wh_example *a = &((const struct wh_bar *)first)->example;
    const struct wh_example *b = &((const struct wh_bar *)second)->example;
    return by_instance(a, b) ?: WH_COMPARE(a->start_ns, b->start_ns);
}

void wh_sort_holds(GArray *holds)
{
    g_array_sort(holds, by_instance_and_start);
    for (guint i = 0; i < holds->len; i++) {
        struct wh_bar *hold = &g_array_index(holds, struct wh_bar, i);
        bool continues = i && by_instance(&hold[-1].example, &hold->example) == 0;
        hold->reach_ns = MAX(wh_example_end(&hold->example), continues ? hold[-1].reach_ns : 0);
    }
}

/* The first hold of the wait's instance whose reach, or else whose start, is past `at_ns`. */
static guint search(const GArray *holds, const struct wh_example *wait, bool by_reach,
                    uint64_t at_ns)
{
    guint low = 0;
    for (guint high = holds->len; low < high;) {
        guint middle = (low + high) / 2;
        const struct wh_bar *hold = &g_array_index(holds, struct wh_bar, middle);
        int order = by_instance(&hold->example, wait);
        if (order < 0 ||
            (order == 0 && (by_reach ? hold->reach_ns : hold->example.start_ns) <= at_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct wh_hold_range wh_holds_during(const struct wh_timeline *timeline,
                                     const struct wh_example *wait)
{
    /* Condition.wait is not a wait for the Condition's lock. */
    if (wait->op != WH_OP_ACQUIRE)
        return (struct wh_hold_range){0};
    return (struct wh_hold_range){search(timeline->holds, wait, true, wait->start_ns),
                                  search(timeline->holds, wait, false, wh_example_end(wait) - 1)};
}

const struct wh_bar *wh_last_hold_of(const struct wh_timeline *timeline, const struct wh_bar *wait)
{
    if (wait->unfinished || wait->example.gave_up)
        return NULL;
    struct wh_hold_range range = wh_holds_during(timeline, &wait->example);
    for (guint i = range.end; i > range.first; i--) {
        const struct wh_bar *hold = &g_array_index(timeline->holds, struct wh_bar, i - 1);
        uint64_t release_ns = wh_example_end(&hold->example);
        if (hold->example.actor != wait->example.actor && !hold->unfinished &&
            release_ns > wait->example.start_ns && release_ns <= wh_example_end(&wait->example))
            return hold;
    }
    return NULL;
}

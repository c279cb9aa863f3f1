/* Which holds a wait waited for: those of the same instance, by other threads, at the same time. */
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

/* The first hold of the wait's instance whose value in `times_ns` is past `at_ns`. */
static guint search(const GArray *holds, const struct wh_example *wait, const uint64_t *times_ns,
                    uint64_t at_ns)
{
    guint low = 0;
    for (guint high = holds->len; low < high;) {
        guint middle = (low + high) / 2;
        int order = by_instance(&g_array_index(holds, struct wh_bar, middle).example, wait);
        if (order < 0 || (order == 0 && times_ns[middle] <= at_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void wh_link_causes(struct wh_timeline *timeline)
{
    GArray *holds = timeline->holds;
    g_array_sort(holds, by_instance_and_start);
    /* The holds of a rwlock overlap, so it is the latest end so far that ascends. */
    g_autofree uint64_t *starts = g_new(uint64_t, holds->len + 1);
    g_autofree uint64_t *latest_ends = g_new(uint64_t, holds->len + 1);
    for (guint i = 0; i < holds->len; i++) {
        const struct wh_bar *hold = &g_array_index(holds, struct wh_bar, i);
        bool continues = i && by_instance(&hold[-1].example, &hold->example) == 0;
        starts[i] = hold->example.start_ns;
        latest_ends[i] = MAX(wh_example_end(&hold->example), continues ? latest_ends[i - 1] : 0);
    }
    WH_EACH (struct wh_lane, lane, timeline->lanes) {
        WH_EACH_IN (struct wh_bar, wait, lane->waits) {
            if (wait->example.op != WH_OP_ACQUIRE)
                continue; /* Condition.wait is not a wait for the Condition's lock */
            wait->first_hold = search(holds, &wait->example, latest_ends, wait->example.start_ns);
            wait->end_hold =
                search(holds, &wait->example, starts, wh_example_end(&wait->example) - 1);
        }
    }
}

const struct wh_bar *wh_last_hold_of(const struct wh_timeline *timeline, const struct wh_bar *wait)
{
    if (wait->unfinished || wait->example.gave_up)
        return NULL;
    for (guint i = wait->end_hold; i > wait->first_hold; i--) {
        const struct wh_bar *hold = &g_array_index(timeline->holds, struct wh_bar, i - 1);
        uint64_t release_ns = wh_example_end(&hold->example);
        if (hold->example.actor != wait->example.actor && !hold->unfinished &&
            release_ns > wait->example.start_ns && release_ns <= wh_example_end(&wait->example))
            return hold;
    }
    return NULL;
}

struct wh_causes wh_causes_of(const struct wh_timeline *timeline, const struct wh_bar *wait)
{
    struct wh_causes causes = {0};
    uint64_t longest_ns = 0;
    for (guint i = wait->first_hold; i < wait->end_hold; i++) {
        const struct wh_example *hold = &g_array_index(timeline->holds, struct wh_bar, i).example;
        uint64_t shared_ns =
            wh_overlap(wait->example.start_ns, wh_example_end(&wait->example), hold);
        if (!shared_ns || hold->actor == wait->example.actor)
            continue;
        causes.count++;
        if (shared_ns > longest_ns) {
            longest_ns = shared_ns;
            causes.chief = i - wait->first_hold;
        }
    }
    return causes;
}

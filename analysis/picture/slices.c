#include "analysis/picture/slices.h"

#include "analysis/model/each.h"

/* Walks the bars of one sort, which follow each other. */
struct bar_cursor {
    const struct wh_bar **next, **end;
};

/* The bar at this moment, or NULL. Brings `until_ns` down to when that changes. */
static const struct wh_bar *bar_at(struct bar_cursor *walk, uint64_t at_ns, uint64_t *until_ns)
{
    while (walk->next < walk->end && wh_example_end(&(*walk->next)->example) <= at_ns)
        walk->next++;
    if (walk->next == walk->end)
        return NULL;
    const struct wh_example *example = &(*walk->next)->example;
    *until_ns =
        MIN(*until_ns, example->start_ns > at_ns ? example->start_ns : wh_example_end(example));
    return example->start_ns > at_ns ? NULL : *walk->next;
}

static const struct wh_mix *mix_at(const GArray *mixes, guint *next, uint64_t at_ns,
                                   uint64_t *until_ns)
{
    for (; *next < mixes->len; ++*next) {
        const struct wh_mix *mix = &g_array_index(mixes, struct wh_mix, *next);
        if (mix->end_ns > at_ns) {
            *until_ns = MIN(*until_ns, mix->start_ns > at_ns ? mix->start_ns : mix->end_ns);
            return mix->start_ns > at_ns ? NULL : mix;
        }
    }
    return NULL;
}

/* Totals of one state alone say just what the thread did. */
static void settle(struct wh_slice *slice, const struct wh_mix *mix)
{
    int state = wh_mix_state(mix);
    slice->state = MAX(state, 0);
    slice->mix = state < 0 ? mix : NULL;
    slice->sampled_stack = mix->stack;
}

static void append(GArray *slices, struct wh_slice slice)
{
    struct wh_slice *last =
        slices->len ? &g_array_index(slices, struct wh_slice, slices->len - 1) : NULL;
    if (last && last->end_ns == slice.start_ns && last->mix == slice.mix &&
        last->state == slice.state && (!last->wait || !slice.wait || last->wait == slice.wait) &&
        (last->wait || slice.wait || last->sampled_stack == slice.sampled_stack)) {
        last->end_ns = slice.end_ns;
        last->wait = last->wait ?: slice.wait;
        last->sampled_stack = last->sampled_stack ?: slice.sampled_stack;
    } else {
        g_array_append_val(slices, slice);
    }
}

GArray *wh_slice_lane(const struct wh_lane *lane)
{
    /* Where these overlap, the first has the state: a wait for a lock ends in one for the GIL. */
    enum {
        STRETCHES,
        GIL_WAITS,
        OTHER_WAITS,
        SORTS
    };
    GPtrArray *bars[SORTS] = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
    WH_EACH_IN (struct wh_bar, stretch, lane->stretches)
        g_ptr_array_add(bars[STRETCHES], stretch);
    WH_EACH_IN (struct wh_bar, wait, lane->waits)
        g_ptr_array_add(bars[wait->example.state == WH_GIL_WAIT ? GIL_WAITS : OTHER_WAITS], wait);
    struct bar_cursor walks[SORTS];
    for (int sort = 0; sort < SORTS; sort++) {
        const struct wh_bar **first = (const struct wh_bar **)bars[sort]->pdata;
        walks[sort] = (struct bar_cursor){first, first ? first + bars[sort]->len : NULL};
    }

    GArray *slices = g_array_new(FALSE, FALSE, sizeof(struct wh_slice));
    guint next_mix = 0;
    for (uint64_t at_ns = lane->actor->start_ns; at_ns < lane->actor->end_ns;) {
        struct wh_slice slice = {at_ns, lane->actor->end_ns, .wait = NULL};
        const struct wh_mix *mix = mix_at(lane->mixes, &next_mix, at_ns, &slice.end_ns);
        bool known = false;
        for (int sort = 0; sort < SORTS; sort++) {
            const struct wh_bar *bar = bar_at(&walks[sort], at_ns, &slice.end_ns);
            if (bar && !known)
                slice.state = bar->example.state;
            if (bar && sort == STRETCHES)
                slice.sampled_stack = bar->example.stack;
            if (bar && sort != STRETCHES && bar->example.state == slice.state)
                slice.wait = bar;
            known |= bar != NULL;
        }
        if (!known && mix)
            settle(&slice, mix);
        if (known || mix)
            append(slices, slice);
        at_ns = slice.end_ns;
    }
    for (int sort = 0; sort < SORTS; sort++)
        g_ptr_array_unref(bars[sort]);
    return slices;
}

#include "analysis/model/growth.h"

#include "analysis/model/numbers.h"

#include <glib.h>

enum {
    SMALLEST_GULP = 3
};

void wh_growth_add(struct wh_growth *growth, uint64_t since_ns, uint64_t at_ns, uint64_t depth,
                   uint64_t stay_ns)
{
    struct wh_climb *climb = &growth->current;
    growth->backed_up_ns += MIN(stay_ns, wh_minus(at_ns, since_ns));
    growth->gulps += growth->last_depth >= SMALLEST_GULP && growth->last_depth > climb->peak / 2 &&
                     climb->rises && depth <= growth->last_depth / 4;
    growth->last_depth = depth;
    if (!climb->peak || depth <= climb->peak / 2) {
        *climb = (struct wh_climb){.from = depth, .peak = depth};
        growth->start_ns = at_ns;
    } else if (depth > climb->peak) {
        climb->largest_rise = MAX(climb->largest_rise, depth - climb->peak);
        climb->peak = depth;
        climb->rises++;
        climb->length_ns = wh_minus(at_ns, growth->start_ns);
    }
    if (climb->rises > growth->longest.rises)
        growth->longest = *climb;
}

void wh_growth_merge(struct wh_growth *into, const struct wh_growth *from)
{
    into->backed_up_ns += from->backed_up_ns;
    into->gulps += from->gulps;
    if (from->longest.rises > into->longest.rises)
        into->longest = from->longest;
}

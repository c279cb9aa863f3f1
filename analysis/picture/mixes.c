/* The parts of a timeline that are known only from each keyframe's totals. */
#include "analysis/picture/timeline.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

/* The time between two keyframes. */
static uint64_t keyframe_ns(const struct wh_process *process)
{
    return process->threads->len > 64 ? 200000000 : 100000000;
}

double wh_mix_share(const struct wh_mix *mix, enum wh_state state)
{
    return (double)mix->time_ns[state] / (double)wh_total_of(mix->time_ns);
}

int wh_mix_state(const struct wh_mix *mix)
{
    for (int state = 0; state < WH_STATES; state++) {
        if (mix->time_ns[state])
            return mix->time_ns[state] == wh_total_of(mix->time_ns) ? state : -1;
    }
    return -1;
}

/* A stretch without the GIL is named for the larger of two states, and has some of the other. */
static void take_away(struct wh_mix *mix, enum wh_state state, uint64_t time_ns)
{
    uint64_t rest = wh_minus(time_ns, mix->time_ns[state]);
    mix->time_ns[state] -= time_ns - rest;
    if (state == WH_NOGIL_CPU || state == WH_BLOCKED) {
        uint64_t *other = &mix->time_ns[state == WH_BLOCKED ? WH_NOGIL_CPU : WH_BLOCKED];
        *other = wh_minus(*other, rest);
    }
}

/* Joins mixes that are wholly in the same one state, at the same stack. */
static void append(GArray *mixes, const struct wh_mix *mix)
{
    struct wh_mix *last = mixes->len ? &g_array_index(mixes, struct wh_mix, mixes->len - 1) : NULL;
    int state = wh_mix_state(mix);
    if (last && last->end_ns == mix->start_ns && state >= 0 && wh_mix_state(last) == state &&
        last->stack == mix->stack) {
        last->time_ns[state] += mix->time_ns[state];
        last->end_ns = mix->end_ns;
    } else {
        g_array_append_vals(mixes, mix, 1);
    }
}

void wh_mix_lane(struct wh_lane *lane, guint stride)
{
    const GArray *totals = lane->actor->thread->mixes;
    const struct wh_bar *stretches = (const void *)lane->stretches->data;
    guint passed = 0;
    for (guint first = 0; first < totals->len; first += stride) {
        struct wh_mix mix = {.start_ns =
                                 g_array_index(totals, struct wh_state_mix, first).start_ns};
        for (guint i = first; i < MIN(first + stride, totals->len); i++) {
            for (int state = 0; state < WH_STATES; state++)
                mix.time_ns[state] += g_array_index(totals, struct wh_state_mix, i).time_ns[state];
        }
        mix.end_ns = mix.start_ns + wh_total_of(mix.time_ns);

        while (passed < lane->stretches->len &&
               wh_example_end(&stretches[passed].example) <= mix.start_ns)
            passed++;
        uint64_t covered_ns = 0;
        for (guint i = passed;
             i < lane->stretches->len && stretches[i].example.start_ns < mix.end_ns; i++) {
            uint64_t overlap_ns = wh_overlap(mix.start_ns, mix.end_ns, &stretches[i].example);
            take_away(&mix, stretches[i].example.state, overlap_ns);
            covered_ns += overlap_ns;
        }
        /* The commonest sample may be a stretch's, unless they are a small part of the time. */
        if (4 * covered_ns < mix.end_ns - mix.start_ns && stride == 1)
            mix.stack = g_array_index(totals, struct wh_state_mix, first).stack;
        if (covered_ns < mix.end_ns - mix.start_ns && wh_total_of(mix.time_ns))
            append(lane->mixes, &mix);
    }
}

GArray *wh_gil_mixes(const struct wh_timeline *timeline, guint most)
{
    const struct wh_process *process = timeline->process;
    uint64_t life_ns = wh_minus(process->end_ns, process->start_ns);
    uint64_t width_ns = MAX(keyframe_ns(process), life_ns / most + 1);
    GArray *bins = g_array_new(FALSE, FALSE, sizeof(struct wh_mix));
    for (uint64_t at_ns = process->start_ns; at_ns < process->end_ns; at_ns += width_ns)
        g_array_append_vals(
            bins, &(struct wh_mix){at_ns, .end_ns = MIN(at_ns + width_ns, process->end_ns)}, 1);
    WH_EACH (struct wh_lane, lane, timeline->lanes) {
        WH_EACH_IN (struct wh_mix, mix, lane->mixes) {
            struct wh_example example = {.start_ns = mix->start_ns,
                                         .duration_ns = mix->end_ns - mix->start_ns};
            double share = (double)mix->time_ns[WH_GIL_HELD] / (double)example.duration_ns;
            for (uint64_t i = wh_minus(mix->start_ns, process->start_ns) / width_ns; i < bins->len;
                 i++) {
                struct wh_mix *bin = &g_array_index(bins, struct wh_mix, i);
                if (bin->start_ns >= mix->end_ns)
                    break;
                bin->time_ns[WH_GIL_HELD] +=
                    (uint64_t)(share * (double)wh_overlap(bin->start_ns, bin->end_ns, &example));
            }
        }
    }
    return bins;
}

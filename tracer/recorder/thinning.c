/* Makes a batch smaller, and leaves the sum of each thread's tallies for each resource as it is. */
#include "tracer/recorder/keyframe.h"
#include "tracer/state/notice.h"

#include <string.h>

/* How many events are in each class: a rank, or the number of bits of a time. */
struct census {
    uint32_t counts[WH_RANKS];
};

static unsigned bits_of(uint64_t ns)
{
    return ns ? 64 - __builtin_clzll(ns) : 0;
}

/* The lowest class from which there are no more than `most`. */
static unsigned least_class(const struct census *census, uint32_t most)
{
    unsigned least = WH_LENGTH(census->counts);
    while (least > 0 && census->counts[least - 1] <= most)
        most -= census->counts[--least];
    return least;
}

/* What tallies may differ in and still be merged. Each includes those before it. */
enum blur {
    WAKER_STACK,
    DETAIL,
    STACK,
    BLURS,
};

static struct wh_tally_key blurred(struct wh_tally_key key, enum blur blur)
{
    if (key.type == WH_EVENT_wait_tally || key.type == WH_EVENT_blame_sample)
        key.other_stack = 0;
    if (blur >= DETAIL && wh_tally_has_detail(&key))
        key.start_ns = 0;
    if (blur >= STACK)
        key.stack = 0;
    return key;
}

/* Each part's stack is as likely to stand for the sum as its time is large: a fair sample. */
static void merge(struct wh_live_tally *sum, struct wh_live_tally *part)
{
    static uint64_t draws;
    sum->count += part->count;
    sum->time_ns += part->time_ns;
    if (sum->key.other != part->key.other)
        sum->key.start_ns = 0;
    else if (sum->key.other_stack != part->key.other_stack)
        sum->key.other_stack = 0;
    if (part->time_ns && wh_mix(wh_mix(0, ++draws), sum->time_ns) % sum->time_ns < part->time_ns)
        sum->key.stack = part->key.stack;
    part->count = part->time_ns = 0;
    wh_notice(WH_LIMIT_THINNED);
}

static void merge_with_like(struct wh_batch *batch, struct wh_live_tally *tally, enum blur blur)
{
    struct wh_tally_key key = blurred(tally->key, blur);
    for (size_t slot = wh_tally_hash(&key);; slot++) {
        uint16_t *index = &batch->tally_index[slot % WH_LENGTH(batch->tally_index)];
        if (!*index) {
            *index = (uint16_t)(tally - batch->tallies + 1);
            return;
        }
        struct wh_tally_key other = blurred(batch->tallies[*index - 1].key, blur);
        if (memcmp(&other, &key, sizeof key) == 0) {
            merge(&batch->tallies[*index - 1], tally);
            return;
        }
    }
}

/* Merges the tallies that are not among the `most` longest of their type. */
static void thin_tallies(struct wh_batch *batch, uint32_t most, enum blur blur)
{
    uint32_t count = wh_min(batch->tally_count, WH_MOST_TALLIES);
    if (count <= most)
        return;
    static struct census censuses[WH_EVENT_TYPES];
    memset(censuses, 0, sizeof censuses);
    for (struct wh_live_tally *tally = batch->tallies; tally < batch->tallies + count; tally++)
        censuses[tally->key.type].counts[bits_of(tally->time_ns)] += !wh_tally_is_empty(tally);
    unsigned least[WH_EVENT_TYPES];
    for (enum wh_event_type type = 0; type < WH_EVENT_TYPES; type++)
        least[type] = least_class(&censuses[type], most);

    memset(batch->tally_index, 0, sizeof batch->tally_index);
    for (struct wh_live_tally *tally = batch->tallies; tally < batch->tallies + count; tally++)
        if (!wh_tally_is_empty(tally) && bits_of(tally->time_ns) < least[tally->key.type])
            merge_with_like(batch, tally, blur);
}

/* Keeps those of the highest ranks, and returns the least of those. */
static uint32_t thin_examples(struct wh_batch *batch, enum wh_event_type type, uint32_t most)
{
    uint32_t count = wh_min(batch->example_count, WH_MOST_EXAMPLES);
    struct census census = {0};
    for (uint32_t i = 0; i < count; i++)
        if (batch->examples[i].type == type)
            census.counts[wh_example_rank(&batch->examples[i])]++;
    /* The batch's own least rank holds for those that came before it rose, too. */
    uint32_t least = wh_max(least_class(&census, most), batch->least_rank);
    batch->example_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct wh_event *example = &batch->examples[i];
        if (example->type != type || wh_example_rank(example) >= least)
            batch->examples[batch->example_count++] = *example;
        else
            batch->others_dropped += type != WH_EVENT_wait;
    }
    return least;
}

struct wh_thinning wh_thin_batch(struct wh_batch *batch, uint32_t most_tallies,
                                 uint32_t most_examples)
{
    for (enum blur blur = 0; blur < BLURS; blur++)
        thin_tallies(batch, most_tallies, blur);
    const enum wh_event_type others[] = {WH_EVENT_hold, WH_EVENT_stretch, WH_EVENT_gc,
                                         WH_EVENT_timed, WH_EVENT_service};
    for (size_t i = 0; i < WH_LENGTH(others); i++)
        thin_examples(batch, others[i], most_examples);
    uint32_t least = thin_examples(batch, WH_EVENT_wait, most_examples);
    uint64_t waits = 0, kept = 0;
    for (uint32_t i = 0; i < wh_min(batch->tally_count, WH_MOST_TALLIES); i++)
        waits += batch->tallies[i].key.type == WH_EVENT_wait_tally ? batch->tallies[i].count : 0;
    for (uint32_t i = 0; i < batch->example_count; i++)
        kept += batch->examples[i].type == WH_EVENT_wait;
    /* A flood is likely to go on, and what would be dropped again need not be noted at all. */
    uint32_t next = waits > most_examples ? wh_since(kept < most_examples / 4 ? 4 : 1, least) : 0;
    return (struct wh_thinning){{wh_since(kept, waits), batch->others_dropped}, next};
}

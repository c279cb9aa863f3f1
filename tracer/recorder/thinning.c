/* Makes a batch smaller, and leaves the sum of each thread's tallies for each resource as it is. */
#include "tracer/recorder/keyframe.h"
#include "tracer/state/notice.h"

#include <string.h>

/* How many events have times of each number of bits. */
struct census {
    uint32_t counts[65];
};

static unsigned bits_of(uint64_t ns)
{
    return ns ? 64 - __builtin_clzll(ns) : 0;
}

/* The fewest bits that no more than `most` of the times have. */
static unsigned least_bits(const struct census *census, uint32_t most)
{
    unsigned bits = WH_LENGTH(census->counts);
    while (bits > 0 && census->counts[bits - 1] <= most)
        most -= census->counts[--bits];
    return bits;
}

static struct wh_tally_key blurred(struct wh_tally_key key, bool keeps_stack)
{
    if (key.type == WH_EVENT_blame)
        key.other = 0;
    if (!keeps_stack)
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
        sum->key.other = 0;
    if (part->time_ns && wh_mix(wh_mix(0, ++draws), sum->time_ns) % sum->time_ns < part->time_ns)
        sum->key.stack = part->key.stack;
    part->count = part->time_ns = 0;
    wh_notice(WH_LIMIT_THINNED);
}

static void merge_with_like(struct wh_batch *batch, struct wh_live_tally *tally, bool keeps_stack)
{
    struct wh_tally_key key = blurred(tally->key, keeps_stack);
    for (size_t slot = wh_tally_hash(&key);; slot++) {
        uint16_t *index = &batch->tally_index[slot % WH_LENGTH(batch->tally_index)];
        if (!*index) {
            *index = (uint16_t)(tally - batch->tallies + 1);
            return;
        }
        struct wh_tally_key other = blurred(batch->tallies[*index - 1].key, keeps_stack);
        if (memcmp(&other, &key, sizeof key) == 0) {
            merge(&batch->tallies[*index - 1], tally);
            return;
        }
    }
}

/* Merges the tallies that are not among the `most` longest of their type. */
static void thin_tallies(struct wh_batch *batch, uint32_t most, bool keeps_stacks)
{
    uint32_t count = wh_min(batch->tally_count, WH_MOST_TALLIES);
    if (count <= most)
        return;
    struct census censuses[WH_EVENT_TYPES] = {0};
    for (struct wh_live_tally *tally = batch->tallies; tally < batch->tallies + count; tally++)
        censuses[tally->key.type].counts[bits_of(tally->time_ns)] += !wh_tally_is_empty(tally);
    unsigned least[WH_EVENT_TYPES];
    for (enum wh_event_type type = 0; type < WH_EVENT_TYPES; type++)
        least[type] = least_bits(&censuses[type], most);

    memset(batch->tally_index, 0, sizeof batch->tally_index);
    for (struct wh_live_tally *tally = batch->tallies; tally < batch->tallies + count; tally++)
        if (!wh_tally_is_empty(tally) && bits_of(tally->time_ns) < least[tally->key.type])
            merge_with_like(batch, tally, keeps_stacks);
}

static uint64_t duration_of(const struct wh_event *example)
{
    switch (example->type) {
    case WH_EVENT_wait:
        return example->wait.duration_ns;
    case WH_EVENT_hold:
        /* So that the hold behind a wait that is kept is likely to be kept too. */
        return wh_max(example->hold.duration_ns, example->hold.caused_ns);
    case WH_EVENT_stretch:
        return example->stretch.duration_ns;
    case WH_EVENT_gc:
        return example->gc.duration_ns;
    default:
        return example->timed.duration_ns;
    }
}

/* Keeps the longest of each type, and makes up the number with those next in length. */
static void thin_examples(struct wh_batch *batch, enum wh_event_type type, uint32_t most)
{
    uint32_t count = wh_min(batch->example_count, WH_MOST_EXAMPLES);
    struct census census = {0};
    for (uint32_t i = 0; i < count; i++)
        if (batch->examples[i].type == type)
            census.counts[bits_of(duration_of(&batch->examples[i]))]++;
    unsigned least = least_bits(&census, most);
    for (unsigned bits = least; bits < WH_LENGTH(census.counts); bits++)
        most -= census.counts[bits];

    batch->example_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct wh_event *example = &batch->examples[i];
        unsigned bits = example->type == type ? bits_of(duration_of(example)) : least;
        bool makes_up = bits + 1 == least && most;
        most -= makes_up;
        if (bits >= least || makes_up)
            batch->examples[batch->example_count++] = *example;
        else
            wh_notice(WH_LIMIT_THINNED);
    }
}

void wh_thin_batch(struct wh_batch *batch, uint32_t most_tallies, uint32_t most_examples)
{
    thin_tallies(batch, most_tallies, true);
    thin_tallies(batch, most_tallies, false);
    const enum wh_event_type types[] = {WH_EVENT_wait, WH_EVENT_hold, WH_EVENT_stretch, WH_EVENT_gc,
                                        WH_EVENT_timed};
    for (size_t i = 0; i < WH_LENGTH(types) && batch->example_count > most_examples; i++)
        thin_examples(batch, types[i], most_examples);
}

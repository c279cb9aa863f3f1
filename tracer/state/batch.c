#include "tracer/state/batch.h"

#include "probes/buckets.h"
#include "tracer/base/clock.h"
#include "tracer/base/map.h"
#include "tracer/state/notice.h"

#include <string.h>

enum {
    MOST_WITH_DETAIL = WH_MOST_TALLIES / 2,
    EXAMPLES_A_RANK = 16,
    NEARLY_FULL = WH_MOST_TALLIES * 5 / 8,
    MOST_WITH_STACKS = WH_MOST_TALLIES * 13 / 16,
};
static const uint64_t LONG_CHARGE_NS = 10 * WH_MILLISECOND;

static struct wh_batch *current;
static struct wh_batch *spare;
bool wh_batches_start(void)
{
    current = wh_reserve(sizeof *current);
    spare = wh_reserve(sizeof *spare);
    return current && spare;
}

uint64_t wh_tally_hash(const struct wh_tally_key *key)
{
    uint64_t words[3];
    _Static_assert(sizeof words == sizeof *key, "the key is hashed as three words");
    memcpy(words, key, sizeof words);
    return wh_mix(wh_mix(wh_mix(0, words[0]), words[1]), words[2]);
}

/* Adds the key only while the batch has fewer than `most`. */
static struct wh_live_tally *find_tally(struct wh_batch *batch, const struct wh_tally_key *key,
                                        uint32_t most)
{
    uint16_t added = 0;
    for (size_t slot = wh_tally_hash(key);; slot++) {
        uint16_t *index = &batch->tally_index[slot % WH_LENGTH(batch->tally_index)];
        uint16_t number = WH_LOAD(*index);
        if (!number) {
            if (!added) {
                if (WH_LOAD(batch->tally_count) >= most)
                    return NULL;
                uint32_t position = WH_ADD(batch->tally_count, 1);
                if (position >= WH_MOST_TALLIES)
                    return NULL;
                batch->tallies[position] = (struct wh_live_tally){.key = *key};
                added = (uint16_t)(position + 1);
            }
            if (WH_REPLACE(*index, &number, added))
                number = added;
        }
        if (memcmp(&batch->tallies[number - 1].key, key, sizeof *key) == 0)
            return &batch->tallies[number - 1];
    }
}

/* As the batch fills, new tallies lose their detail and then their stack. Sums stay whole. */
static struct wh_live_tally *tally_for(struct wh_batch *batch, const struct wh_tally_key *key,
                                       uint64_t time_ns)
{
    bool has_detail = wh_tally_has_detail(key) && key->start_ns;
    uint32_t most = !has_detail                ? MOST_WITH_STACKS
                    : time_ns < LONG_CHARGE_NS ? MOST_WITH_DETAIL / 2
                                               : MOST_WITH_DETAIL;
    struct wh_live_tally *tally = find_tally(batch, key, most);
    if (WH_LIKELY(tally))
        return tally;
    wh_notice(WH_LIMIT_THINNED);
    struct wh_tally_key blurred = *key;
    if (has_detail) {
        blurred.start_ns = 0;
        tally = find_tally(batch, &blurred, MOST_WITH_STACKS);
    }
    blurred.stack = 0;
    return tally ?: find_tally(batch, &blurred, WH_MOST_TALLIES);
}

void wh_tally(const struct wh_tally_key *key, uint64_t count, uint64_t time_ns)
{
    if (!wh_recording())
        return;
    urcu_bp_read_lock();
    struct wh_live_tally *tally = tally_for(WH_LOAD(current), key, time_ns);
    if (tally) {
        WH_ADD(tally->count, count);
        WH_ADD(tally->time_ns, time_ns);
    } else {
        wh_notice(WH_LIMIT_TALLIES);
    }
    urcu_bp_read_unlock();
}

uint32_t wh_example_rank(const struct wh_event *example)
{
#define RANK(event, ns)                          \
    (wh_scaled_bucket_of(ns, 2, WH_RANKS - 64) + \
     __builtin_ctzll(wh_mix(wh_mix(1, (event).start_ns), (event).thread) | 1ULL << 63))
    switch (example->type) {
    case WH_EVENT_wait:
        return RANK(example->wait, example->wait.duration_ns);
    case WH_EVENT_hold:
        /* So that the hold behind a wait that is kept is likely to be kept too. */
        return RANK(example->hold, wh_max(example->hold.duration_ns, example->hold.caused_ns));
    case WH_EVENT_stretch:
        return RANK(example->stretch, example->stretch.duration_ns);
    case WH_EVENT_service:
        return RANK(example->service, example->service.duration_ns + example->service.queued_ns);
    case WH_EVENT_gc:
        return RANK(example->gc, example->gc.duration_ns);
    default:
        return RANK(example->timed, example->timed.duration_ns);
    }
}

void wh_batch_add_example(const struct wh_event *example)
{
    if (!wh_recording())
        return;
    urcu_bp_read_lock();
    struct wh_batch *batch = WH_LOAD(current);
    bool is_wanted = wh_example_rank(example) >= WH_LOAD(batch->least_rank);
    uint32_t position = is_wanted ? WH_ADD(batch->example_count, 1) : WH_MOST_EXAMPLES;
    if (position < WH_MOST_EXAMPLES) {
        batch->examples[position] = *example;
        /* Each step halves what a flood of like examples adds, so that the room lasts. */
        if (position >= WH_MOST_EXAMPLES / 2 && position % EXAMPLES_A_RANK == 0)
            WH_ADD(batch->least_rank, 1);
    } else if (example->type != WH_EVENT_wait) {
        WH_ADD(batch->others_dropped, 1);
    }
    urcu_bp_read_unlock();
}

void wh_batch_add_order(const struct wh_order *order)
{
    urcu_bp_read_lock();
    struct wh_batch *batch = WH_LOAD(current);
    uint32_t position = WH_ADD(batch->order_count, 1);
    if (position < WH_MOST_ORDERS)
        batch->orders[position] = *order;
    else
        wh_notice(WH_LIMIT_ORDERS);
    urcu_bp_read_unlock();
}

bool wh_batch_is_filling(void)
{
    return WH_LOAD(current->tally_count) > NEARLY_FULL;
}

struct wh_batch *wh_batch_swap(uint32_t least_rank)
{
    if (spare->tally_count)
        memset(spare->tally_index, 0, sizeof spare->tally_index);
    spare->tally_count = spare->example_count = spare->order_count = spare->others_dropped = 0;
    spare->least_rank = least_rank;
    spare = WH_SWAP(current, spare);
    return spare;
}

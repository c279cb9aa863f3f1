/* What threads add up and note down between two keyframes. Ignored with no session. */
#pragma once

#include "probes/events.h"
#include "tracer/base/common.h"

enum {
    WH_MOST_TALLIES = 32768,
    WH_MOST_EXAMPLES = 4096,
    WH_RANKS = 256,
    WH_MOST_ORDERS = 512,
    WH_LONGEST_ORDER = 8,
};

/* The union of the tally events' keys. It has no padding, so it hashes and compares as bytes. */
struct wh_tally_key {
    uint8_t type; /* enum wh_event_type */
    uint8_t op;
    union {
        uint8_t cause;
        bool gave_up;
        bool is_long;
    };
    uint8_t state : 4;
    uint8_t activity : 4;
    uint32_t resource; /* or the role of a sample */
    uint32_t thread;
    uint32_t stack;
    union {
        struct {
            uint32_t other; /* the waiter, waker, resource waited for, generation, timer or loop */
            uint32_t other_stack; /* the waker's, a loan's or a loop's */
        };
        uint64_t start_ns; /* of a run of samples */
    };
};

/* Whether it can do without its last two words, which only split up what the others name. */
static inline bool wh_tally_has_detail(const struct wh_tally_key *key)
{
    return key->type == WH_EVENT_blame || key->type == WH_EVENT_wait_tally ||
           key->type == WH_EVENT_sample;
}

struct wh_live_tally {
    struct wh_tally_key key;
    uint64_t count;
    uint64_t time_ns;
};

static inline bool wh_tally_is_empty(const struct wh_live_tally *tally)
{
    return !tally->count && !tally->time_ns;
}

struct wh_order {
    uint32_t thread;
    uint32_t episode;
    uint32_t length;
    uint32_t instances[WH_LONGEST_ORDER];
    uint32_t resources[WH_LONGEST_ORDER];
    uint32_t stacks[WH_LONGEST_ORDER];
};

/* The counts can pass their limits; the excess was dropped. */
struct wh_batch {
    /* Of the examples that are kept. Every wait reads it, so it is far from the counts. */
    uint32_t least_rank;
    uint16_t tally_index[2 * WH_MOST_TALLIES];
    uint32_t tally_count;
    uint32_t example_count;
    uint32_t order_count;
    uint32_t others_dropped; /* examples; the tallies tell how many waits there were */
    struct wh_live_tally tallies[WH_MOST_TALLIES];
    struct wh_event examples[WH_MOST_EXAMPLES];
    struct wh_order orders[WH_MOST_ORDERS];
};

bool wh_batches_start(void);

void wh_tally(const struct wh_tally_key *key, uint64_t count, uint64_t time_ns);
/* For holds and timed calls. Every wait is offered. */
#define WH_SHORTEST_EXAMPLE_NS (50 * WH_MICROSECOND)

void wh_batch_add_example(const struct wh_event *example);
void wh_batch_add_order(const struct wh_order *order);

/* The rest is the recorder's. */

uint64_t wh_tally_hash(const struct wh_tally_key *key);
/*
 * Four for each doubling of its length, and one more for each toss of a coin that it wins in a row.
 * So a least rank keeps all long examples, and of shorter ones a share that is even in time.
 */
uint32_t wh_example_rank(const struct wh_event *example);
bool wh_batch_is_filling(void);
/* Starts an empty batch. The old one is still until the next swap, after an RCU grace period. */
struct wh_batch *wh_batch_swap(uint32_t least_rank);

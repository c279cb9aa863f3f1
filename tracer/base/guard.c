#include "tracer/base/guard.h"

#include "tracer/base/futex.h"

#include <string.h>

__thread volatile bool wh_busy;

enum {
    STRIPE_BITS = 7
};

/* Not pthread mutexes: every put and get of a queue takes one, and those cost four times as much.
 */
enum {
    FREE,
    TAKEN,
    WANTED,
};

static struct {
    _Alignas(64) uint32_t word;
} stripes[1 << STRIPE_BITS];

WH_COLD static void wait_for(uint32_t *word)
{
    while (WH_SWAP(*word, WANTED) != FREE)
        wh_wait_while(word, WANTED, WH_NEVER);
}

struct wh_guard wh_guard_take(const void *record)
{
    struct wh_guard guard = {&stripes[wh_slot_of(record, STRIPE_BITS)].word, wh_busy};
    wh_busy = true;
    if (WH_UNLIKELY(!WH_REPLACE(*guard.word, &(uint32_t){FREE}, TAKEN)))
        wait_for(guard.word);
    return guard;
}

void wh_guard_drop(const struct wh_guard *guard)
{
    if (WH_UNLIKELY(WH_SWAP(*guard->word, FREE) == WANTED))
        wh_wake_all(guard->word);
    wh_busy = guard->was_busy;
}

void wh_guards_reset(void)
{
    memset(stripes, 0, sizeof stripes);
}

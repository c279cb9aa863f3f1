#include "tracer/state/order.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/episode.h"
#include "tracer/state/notice.h"

static uint64_t noted[4096];
static uint64_t round_number;

void wh_orders_forget(void)
{
    WH_ADD(round_number, 1);
}

static void append(struct wh_order *order, const struct wh_instance *lock, uint32_t stack)
{
    order->instances[order->length] = lock->id;
    order->resources[order->length] = wh_resource_id(lock->resource);
    order->stacks[order->length++] = stack;
}

WH_OUT_OF_LINE static void note(struct wh_live_actor *actor, const struct wh_instance *lock,
                                uint32_t stack, uint64_t hash)
{
    hash = wh_mix(hash, actor->id);
    uint64_t *slot = &noted[hash % WH_LENGTH(noted)];
    if (WH_LOAD(*slot) == hash)
        return;
    WH_STORE(*slot, hash);

    uint32_t holds = wh_episode_holds(actor);
    if (!holds)
        return;
    /* With a held lock left out, a safe order could look unsafe. */
    if (__builtin_popcount(holds) >= WH_LONGEST_ORDER || actor->unseen_holds) {
        wh_notice(WH_LIMIT_ORDERS);
        return;
    }
    struct wh_order order = {.thread = actor->id, .episode = WH_LOAD(wh_episode)};
    WH_EACH_HOLD (hold, actor)
        if (holds & hold->bit)
            append(&order, hold->instance, hold->stack);
    append(&order, lock, stack);
    wh_batch_add_order(&order);
}

void wh_order_check(struct wh_live_actor *actor, const struct wh_instance *lock,
                    struct wh_live_usage *usage, uint32_t stack)
{
    if (!wh_recording())
        return;
    uint64_t hash = WH_LOAD(round_number) << 32 | lock->id;
    WH_EACH_HOLD (hold, actor)
        hash = hash * 0x9e3779b97f4a7c15ULL + hold->instance_id;
    if (WH_LIKELY(usage->last_order == hash))
        return;
    usage->last_order = hash;
    note(actor, lock, stack, hash);
}

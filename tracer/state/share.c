#include "tracer/state/share.h"

#include "tracer/base/peek.h"
#include "tracer/state/notice.h"

enum {
    MOST_SHARES = 4096
};

struct wh_slab wh_shares = WH_SLAB(struct wh_live_share, MOST_SHARES);

bool wh_shares_start(void)
{
    return wh_slab_reserve(&wh_shares);
}

void wh_share_add(struct wh_instance *instance, struct wh_live_share share)
{
    struct wh_live_share *record = wh_slab_take(&wh_shares);
    if (!record) {
        wh_notice(WH_LIMIT_SHARED);
        return;
    }
    share.instance_id = instance->id;
    *record = share;
    WH_STORE(record->instance, instance);
    WH_STORE(instance->share, record);
}

/* As glibc lays it out. */
struct semaphore {
    uint32_t value, sleepers;
};

uint32_t wh_share_sleepers(const struct wh_live_share *share)
{
    struct semaphore seen;
    return wh_peek(share->semaphore, &seen, sizeof seen) ? seen.sleepers : 0;
}

uint32_t wh_share_depth(const struct wh_live_share *share)
{
    struct semaphore seen;
    uint32_t room = WH_LOAD(share->room);
    return room && wh_peek(share->semaphore, &seen, sizeof seen)
               ? (uint32_t)wh_since(seen.value, room)
               : 0;
}

void wh_shares_collect(void)
{
    WH_SLAB_EACH (struct wh_live_share, share, wh_shares) {
        if (WH_LOAD(share->instance) && !wh_share_is_live(share)) {
            WH_STORE(share->instance, NULL);
            wh_slab_give(&wh_shares, share);
        }
    }
}

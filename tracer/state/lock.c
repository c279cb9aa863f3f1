#include "tracer/state/lock.h"

#include "tracer/base/clock.h"
#include "tracer/state/hold.h"
#include "tracer/state/notice.h"
#include "tracer/state/queue.h"
#include "tracer/state/wait.h"

enum {
    MOST_LOCKS = 98304
};

struct wh_map wh_locks = WH_MAP(struct wh_lock, MOST_LOCKS);

static uint32_t last_instance;
static uint32_t last_instance_with_room;

bool wh_locks_start(void)
{
    return wh_map_create(&wh_locks);
}

static bool is_expendable(const struct wh_lock *lock)
{
    return lock->family >= WH_FAMILY_MUTEX;
}

static void retire(struct wh_lock *lock)
{
    if (!WH_SWAP(lock->address, NULL))
        return;
    if (is_expendable(lock))
        wh_waits_close(lock);
    if (WH_LOAD(lock->waiter_count))
        wh_waits_detach(lock);
    if (lock->family == WH_FAMILY_PYTHON && wh_is_queue(lock) && lock->queue)
        wh_queue_free(lock);
    wh_map_remove(&wh_locks, lock);
}

void wh_lock_forget(struct wh_live_thread *self, const void *address)
{
    struct wh_lock *lock = wh_map_find(&wh_locks, (uintptr_t)address);
    if (!lock)
        return;
    if (lock->owner)
        wh_hold_break(self, lock, wh_now());
    retire(lock);
}

WH_OUT_OF_LINE struct wh_lock *wh_lock_load(struct wh_live_thread *self, const void *address,
                                            enum wh_family family)
{
    struct wh_lock *lock = wh_map_find(&wh_locks, (uintptr_t)address);
    if (lock && lock->family != family) {
        wh_lock_forget(self, address);
        return NULL;
    }
    if (lock)
        wh_lock_remember(self, address, lock, NULL, WH_NO_SHORTCUT);
    return lock;
}

struct wh_lock *wh_lock_add(struct wh_live_thread *self, const void *address, enum wh_family family,
                            struct wh_live_resource *resource)
{
    struct wh_lock *lock = wh_slab_take(&wh_locks.slab);
    if (!lock) {
        wh_notice(WH_LIMIT_LOCKS);
        return NULL;
    }
    uint32_t instance;
    do
        instance = WH_ADD(last_instance, 1) + 1;
    while (!instance);
    *lock = (struct wh_lock){.resource = resource, .instance = instance, .family = family};

    /* The address comes last, or a thread that once cached this record could take a loser. */
    struct wh_lock *added = wh_map_add(&wh_locks, (uintptr_t)address, lock);
    if (added == lock) {
        WH_STORE(lock->address, address);
        WH_ADD(resource->definition.instances, 1);
    }
    wh_lock_remember(self, address, added, NULL, WH_NO_SHORTCUT);
    return added;
}

bool wh_locks_are_churning(void)
{
    return WH_LOAD(last_instance) - last_instance_with_room > MOST_LOCKS / 16;
}

static bool is_evictable(const struct wh_lock *lock)
{
    return WH_LOAD(lock->address) && is_expendable(lock) && !WH_LOAD(lock->waiter_count) &&
           (lock->family == WH_FAMILY_WAITED || !(WH_LOAD(lock->owner) || WH_LOAD(lock->readers)));
}

void wh_locks_make_room(void)
{
    bool churning = wh_locks_are_churning();
    if (churning)
        last_instance_with_room = WH_LOAD(last_instance);
    if (!churning || WH_LOAD(wh_locks.slab.used) < MOST_LOCKS * 3 / 4)
        return;
    uint32_t live = 0;
    WH_SLAB_EACH(struct wh_lock, lock, wh_locks.slab)
    live += WH_LOAD(lock->address) != NULL;
    WH_SLAB_EACH(struct wh_lock, lock, wh_locks.slab)
    if (live > MOST_LOCKS * 3 / 4 && is_evictable(lock))
        retire(lock);
}

void wh_locks_forget_idle(enum wh_family family)
{
    WH_SLAB_EACH(struct wh_lock, lock, wh_locks.slab)
    if (lock->family == family && is_evictable(lock))
        retire(lock);
}

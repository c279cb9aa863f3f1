/* The registry of live locks, by address. */
#pragma once

#include "tracer/state/records.h"

extern struct wh_map wh_locks;

bool wh_locks_start(void);

struct wh_lock *wh_lock_load(struct wh_live_thread *self, const void *address,
                             enum wh_family family);

/* A signal handler can take native locks, and must not evict what a wrapper is in the midst of. */
static inline struct wh_recent_lock *wh_lock_slot(struct wh_live_thread *self, const void *address,
                                                  enum wh_family family)
{
    bool is_native = family == WH_FAMILY_MUTEX || family == WH_FAMILY_RWLOCK;
    struct wh_recent_lock *cache = is_native ? self->native_lock_cache : self->lock_cache;
    return &cache[wh_slot_of(address, WH_LOCK_CACHE_BITS)];
}

/* Finds a lock that this thread used lately, without touching the shared table. */
static inline struct wh_lock *wh_lock_cached(struct wh_live_thread *self, const void *address,
                                             enum wh_family family)
{
    struct wh_lock *lock = wh_lock_slot(self, address, family)->lock;
    return lock && WH_LOAD(lock->address) == address && lock->family == family ? lock : NULL;
}

static inline struct wh_lock *wh_lock_find(struct wh_live_thread *self, const void *address,
                                           enum wh_family family)
{
    struct wh_lock *lock = wh_lock_cached(self, address, family);
    return WH_LIKELY(lock) ? lock : wh_lock_load(self, address, family);
}

static inline void wh_lock_remember(struct wh_live_thread *self, const void *address,
                                    struct wh_lock *lock, struct wh_live_usage *usage,
                                    enum wh_shortcut shortcut)
{
    *wh_lock_slot(self, address, lock->family) =
        (struct wh_recent_lock){lock, usage, lock->instance, shortcut};
}

/* Whether an entry that has a shortcut is about the lock now at this address. */
static inline bool wh_lock_is_still(const struct wh_recent_lock *recent, const void *address)
{
    return WH_LIKELY(WH_LOAD(recent->lock->address) == address) &&
           WH_LIKELY(recent->lock->instance == recent->instance);
}

/* Registers a lock, unless another thread just has. Returns NULL past the limit. */
struct wh_lock *wh_lock_add(struct wh_live_thread *self, const void *address, enum wh_family family,
                            struct wh_live_resource *resource);
/* Ends whatever was at the address, so that the next lock there is a new one. */
void wh_lock_forget(struct wh_live_thread *self, const void *address);

/* The recorder's: whether many forgotten locks await reclaiming, and eviction of idle ones. */
bool wh_locks_are_churning(void);
void wh_locks_make_room(void);
void wh_locks_forget_idle(enum wh_family family);

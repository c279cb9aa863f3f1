/*
 * The locks that this process has on files. They are apart from an actor's holds: one may be kept
 * for life, any thread may end it, and it says nothing of what its taker is in the midst of.
 */
#pragma once

#include "tracer/state/thread.h"

struct wh_file_lock {
    struct wh_file_range range;
    struct wh_live_resource *resource; /* NULL until the slot is first used */
    uint32_t instance_id;
    uint64_t used_ns;

    /* While it is held, which is while `hold.instance_id` is set. */
    struct wh_live_thread *taker; /* another's record by now, unless `actor` still matches */
    uint32_t actor;
    uint64_t call; /* its taker's takes of the GIL, which tell one native call from the next */
    struct wh_hold hold;

    /* The recorder's. */
    uint32_t defined_in, emitted_instance;
};

/* Slots change under WH_GUARD(&wh_file_locks), and the recorder reads them meanwhile. */
extern struct wh_file_locks {
    uint32_t used, held;
    struct wh_file_lock slots[256];
} wh_file_locks;

#define WH_EACH_FILE_LOCK(lock)                                                                 \
    for (struct wh_file_lock * (lock) = wh_file_locks.slots,                                    \
                               *lock##_end = wh_file_locks.slots + WH_LOAD(wh_file_locks.used); \
         (lock) < lock##_end; (lock)++)

static inline bool wh_file_lock_is_held(const struct wh_file_lock *lock)
{
    return WH_LOAD(lock->hold.instance_id);
}

#define WH_EACH_FILE_HOLD(lock, thread) \
    if (WH_LOAD((thread)->files.holds)) \
        WH_EACH_FILE_LOCK (lock)        \
            if (wh_file_lock_is_held(lock) && (lock)->actor == (thread)->actor.id)

static inline bool wh_is_one_file(const struct wh_file_range *a, const struct wh_file_range *b)
{
    return a->inode == b->inode && a->device == b->device && a->kind == b->kind;
}

/* What its instance is found by. No object lies there. */
const void *wh_file_range_address(const struct wh_file_range *range);

/* These are called under WH_INSIDE. */

void wh_file_lock_taken(struct wh_live_thread *self, const struct wh_file_range *range,
                        struct wh_instance *instance, uint32_t stack);
/* Ends the holds that an unlock of this range ends. */
void wh_file_locks_release(struct wh_live_thread *self, const struct wh_file_range *range,
                           uint32_t stack);
/* Copies a hold that was taken through this descriptor. */
bool wh_file_lock_by_descriptor(int descriptor, struct wh_file_range *range);
/* Before a wait. Gives the instance a reader for an owner, if one here is in the way. */
void wh_file_lock_wanted(struct wh_live_thread *self, const struct wh_file_range *range,
                         struct wh_instance *instance);

/* A child takes over none of them: those that it shares are still its parent's doing. */
void wh_file_locks_after_fork(struct wh_live_thread *survivor);

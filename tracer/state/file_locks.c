#include "tracer/state/file_locks.h"

#include "tracer/state/batch.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/notice.h"
#include "tracer/state/usage.h"

struct wh_file_locks wh_file_locks;

const void *wh_file_range_address(const struct wh_file_range *range)
{
    uint64_t hash = wh_mix(wh_mix(wh_mix(range->kind, range->device), range->inode), range->start);
    return (const void *)(hash | 1ULL << 63); // NOLINT(performance-no-int-to-ptr)
}

/* One that is not held: the range's own, or a new one, or the longest unused. Under the guard. */
static struct wh_file_lock *claim_slot(const struct wh_file_range *range,
                                       struct wh_instance *instance)
{
    struct wh_file_lock *slot = NULL;
    WH_EACH_FILE_LOCK (lock) {
        if (wh_file_lock_is_held(lock))
            continue;
        if (!slot || lock->used_ns < slot->used_ns || lock->instance_id == instance->id)
            slot = lock;
        if (lock->instance_id == instance->id)
            break;
    }
    if ((!slot || slot->instance_id != instance->id) &&
        wh_file_locks.used < WH_LENGTH(wh_file_locks.slots))
        slot = &wh_file_locks.slots[WH_ADD(wh_file_locks.used, 1)];
    if (!slot) {
        wh_notice(WH_LIMIT_LOCKS);
        return NULL;
    }
    WH_WITHDRAW(slot->instance_id);
    slot->range = *range;
    slot->resource = instance->resource;
    slot->hold.instance = instance;
    slot->used_ns = wh_coarse_now();
    WH_STORE(slot->instance_id, instance->id);
    return slot;
}

static void set_owner(struct wh_instance *instance, uint32_t actor, uint32_t stack)
{
    instance->owner_stack = stack;
    WH_STORE(instance->owner, actor);
}

void wh_file_lock_taken(struct wh_live_thread *self, const struct wh_file_range *range,
                        struct wh_instance *instance, uint32_t stack)
{
    struct wh_live_usage *usage = wh_usage(&self->actor, instance->resource, WH_OP_ACQUIRE);
    uint64_t now = wh_now();
    WH_GUARD(&wh_file_locks);
    struct wh_file_lock *lock = claim_slot(range, instance);
    if (!lock)
        return;
    lock->taker = self;
    lock->actor = self->actor.id;
    lock->call = self->gil.takes;
    lock->hold = (struct wh_hold){.address = instance->address,
                                  .instance = instance,
                                  .usage = usage,
                                  .start_ns = now,
                                  .stack = stack};
    WH_STORE(lock->hold.instance_id, instance->id);
    WH_ADD(wh_file_locks.held, 1);
    WH_ADD(self->files.holds, 1);
    usage->acquisitions++;
    wh_stopwatch_start(&usage->held, now);
    if (range->is_exclusive)
        set_owner(instance, self->actor.id, stack);
}

/* Whether a call on `range` replaces or ends this hold. One that is cut into is ended. */
static bool is_affected(const struct wh_file_range *held, const struct wh_file_range *range)
{
    return wh_is_one_file(held, range) && held->start < range->end && range->start < held->end &&
           held->is_of_description == range->is_of_description &&
           (!held->is_of_description || held->descriptor == range->descriptor);
}

static bool take_out(const struct wh_file_range *range, struct wh_file_lock *copy)
{
    WH_GUARD(&wh_file_locks);
    WH_EACH_FILE_LOCK (lock) {
        if (wh_file_lock_is_held(lock) && is_affected(&lock->range, range)) {
            *copy = *lock;
            lock->used_ns = wh_coarse_now();
            WH_WITHDRAW(lock->hold.instance_id);
            WH_ADD(wh_file_locks.held, -1);
            return true;
        }
    }
    return false;
}

/* The oldest reader stands for them all. A waiter's own lock is not in its way. */
static void elect_reader(struct wh_instance *instance, const struct wh_live_thread *waiter,
                         const struct wh_file_range *wanted)
{
    WH_GUARD(&wh_file_locks);
    const struct wh_file_lock *oldest = NULL;
    WH_EACH_FILE_LOCK (lock) {
        if (!wh_file_lock_is_held(lock) || lock->instance_id != instance->id)
            continue;
        /* The kernel would only convert it, unless the library that took it is the one to refuse.
         */
        bool is_own = wanted && is_affected(&lock->range, wanted) &&
                      (wanted->descriptor >= 0 || lock->actor == waiter->actor.id);
        if (!is_own && (!oldest || lock->hold.start_ns < oldest->hold.start_ns))
            oldest = lock;
    }
    if (oldest && !WH_LOAD(instance->owner))
        set_owner(instance, oldest->actor, oldest->hold.stack);
}

static void end_hold(struct wh_live_thread *self, struct wh_file_lock *lock, uint32_t stack)
{
    struct wh_hold *hold = &lock->hold;
    struct wh_instance *instance = hold->instance;
    uint64_t now = wh_max(wh_now(), hold->start_ns);
    if (instance->id == hold->instance_id && WH_LOAD(instance->owner) == lock->actor) {
        wh_hold_break(&self->actor, instance, now);
        if (WH_LOAD(instance->waiters.count)) {
            WH_STORE(instance->waiters.last_release.stack, stack);
            if (lock->range.is_of_description)
                elect_reader(instance, NULL, NULL);
        }
    }
    if (WH_LOAD(lock->taker->phase) != WH_PHASE_LIVE || lock->taker->actor.id != lock->actor)
        return;
    WH_ADD(lock->taker->files.holds, -1);
    WH_ADD(hold->usage->held_stops, wh_stopwatch_stop_term(now));
    if (wh_recording() && hold->start_ns >= WH_LOAD(wh_clock.recording_since_ns))
        wh_resource_measure(lock->resource, WH_MEASURE_HOLD, now - hold->start_ns, 1);
    if (wh_recording() && now - hold->start_ns >= WH_MILLISECOND)
        wh_hold_note(&lock->taker->actor, hold, now);
}

void wh_file_locks_release(struct wh_live_thread *self, const struct wh_file_range *range,
                           uint32_t stack)
{
    for (struct wh_file_lock lock; WH_LOAD(wh_file_locks.held) && take_out(range, &lock);)
        end_hold(self, &lock, stack);
}

bool wh_file_lock_by_descriptor(int descriptor, struct wh_file_range *range)
{
    WH_EACH_FILE_LOCK (lock) {
        if (wh_file_lock_is_held(lock) && WH_LOAD(lock->range.descriptor) == descriptor) {
            WH_GUARD(&wh_file_locks);
            *range = lock->range;
            if (wh_file_lock_is_held(lock) && range->descriptor == descriptor)
                return true;
        }
    }
    return false;
}

void wh_file_lock_wanted(struct wh_live_thread *self, const struct wh_file_range *range,
                         struct wh_instance *instance)
{
    if (!WH_LOAD(instance->owner) && range->is_exclusive)
        elect_reader(instance, self, range);
    WH_GUARD(&wh_file_locks);
    claim_slot(range, instance);
}

void wh_file_locks_after_fork(struct wh_live_thread *survivor)
{
    WH_EACH_FILE_LOCK (lock) {
        if (wh_file_lock_is_held(lock) && lock->actor == survivor->actor.id)
            wh_stopwatch_stop(&lock->hold.usage->held, wh_max(wh_now(), lock->hold.start_ns));
        wh_instance_forget(&survivor->actor, wh_file_range_address(&lock->range));
        *lock = (struct wh_file_lock){0};
    }
    wh_file_locks.used = wh_file_locks.held = 0;
    survivor->files = (struct wh_thread_files){0};
    survivor->actor.retry.woke_ns = 0;
}

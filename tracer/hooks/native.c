#include "tracer/hooks/native.h"

#include "tracer/base/clock.h"
#include "tracer/base/image.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/hold.h"
#include "tracer/state/lock.h"
#include "tracer/state/stack.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

enum {
    /* After this many brief holds of a resource in one keyframe, a thread's are estimated. */
    MOST_BRIEF_HOLDS = 500,
    /* The acquisitions in a keyframe that get a stack even if nobody waits. */
    MOST_STACKS = 2,
    /* Locks of one native caller that are told apart by the Python line too. */
    MOST_SITES = 16,
};

static struct wh_image urcu;

static inline const struct __pthread_mutex_s *glibc_mutex(struct wh_native use)
{
    return &((const pthread_mutex_t *)use.address)->__data;
}

void wh_native_start(void)
{
    urcu = wh_image_of(urcu_bp_read_lock);
}

static enum wh_kind kind_of(struct wh_native use)
{
    return use.family == WH_FAMILY_MUTEX ? WH_KIND_MUTEX : WH_KIND_RWLOCK;
}

static struct wh_live_resource *resource_of(struct wh_live_thread *self, struct wh_native use)
{
    enum wh_kind kind = kind_of(use);
    struct wh_resource_event definition = {
        .kind = kind, .storage = wh_native_function(use.address), .adopted = true};
    uint64_t key =
        wh_resource_key(kind, (uintptr_t)(definition.storage ? use.address : use.caller));
    struct wh_live_resource *family = wh_resource_find(key);
    if (family && (definition.storage || WH_ADD(family->name_searches, 1) >= MOST_SITES))
        return family;
    definition.site = wh_native_stack(self, use.caller, true);
    if (family && family->definition.site != definition.site)
        key = wh_mix(key, definition.site);
    return wh_resource_get(key, &definition);
}

WH_OUT_OF_LINE static struct wh_lock *load(struct wh_live_thread *self, struct wh_native use)
{
    /* liburcu locks its registry as a thread exits, and a look-up then would register it again. */
    if (wh_image_has(&urcu, use.caller))
        return NULL;
    struct wh_lock *lock = wh_lock_load(self, use.address, use.family);
    return lock ? lock : wh_lock_add(self, use.address, use.family, resource_of(self, use));
}

static inline struct wh_lock *find(struct wh_live_thread *self, struct wh_native use)
{
    struct wh_lock *lock = wh_lock_cached(self, use.address, use.family);
    return WH_LIKELY(lock) ? lock : load(self, use);
}

static inline bool is_coarse(const struct wh_live_usage *usage)
{
    return usage->brief_holds >= MOST_BRIEF_HOLDS;
}

/* Marks the figures that a hold timed by the coarse clock goes into, and returns that clock. */
static inline uint64_t begin_estimate(struct wh_live_thread *self, struct wh_live_usage *usage)
{
    if (WH_UNLIKELY(!usage->held_estimated) && wh_recording())
        usage->held_estimated = true;
    if (!self->holding && usage->held_estimated)
        self->lock_held_estimated = true;
    return wh_coarse_now();
}

static inline void begin_hold(struct wh_live_thread *self, struct wh_lock *lock,
                              struct wh_live_usage *usage, struct wh_native use, uint32_t stack)
{
    struct wh_acquisition how = {.address = use.address,
                                 .stack = stack,
                                 .shared = use.shared,
                                 .ordered = !use.may_give_up,
                                 .coarse = is_coarse(usage)};
    if (!stack && !how.coarse && usage->stacks_taken < MOST_STACKS) {
        usage->stacks_taken++;
        how.stack = wh_native_stack(self, use.caller, false);
    }
    wh_hold_begin(self, lock, usage, how, how.coarse ? begin_estimate(self, usage) : wh_now());
}

/* The hold that this acquisition only deepens, if it is one. */
static inline struct wh_hold *reentered(struct wh_live_thread *self, struct wh_lock *lock,
                                        struct wh_native use)
{
    if (use.shared)
        return wh_hold_of(self, use.address);
    bool is_deep =
        use.family == WH_FAMILY_MUTEX && lock->owner == self->id && glibc_mutex(use)->__count > 1;
    return is_deep ? lock->hold : NULL;
}

static inline void acquired(struct wh_live_thread *self, struct wh_native use, uint32_t stack)
{
    struct wh_lock *lock = find(self, use);
    if (WH_UNLIKELY(!lock))
        return;
    struct wh_live_usage *usage = wh_usage(self, lock->resource, WH_OP_ACQUIRE);
    if (use.family == WH_FAMILY_MUTEX)
        wh_lock_remember(self, use.address, lock, usage, WH_SHORTCUT_MUTEX);
    struct wh_hold *hold = reentered(self, lock, use);
    if (hold) {
        hold->depth++;
        usage->reentries++;
    } else {
        usage->acquisitions++;
        begin_hold(self, lock, usage, use, stack);
    }
}

bool wh_mutex_acquired_simply(struct wh_live_thread *self, const pthread_mutex_t *mutex,
                              struct wh_lock *lock, struct wh_live_usage *usage)
{
    if (!wh_hold_can_begin_simply(self, lock)) {
        struct wh_hold *hold =
            reentered(self, lock, (struct wh_native){.address = mutex, .family = WH_FAMILY_MUTEX});
        if (hold) {
            hold->depth++;
            usage->reentries++;
        }
        return hold != NULL;
    }
    struct wh_acquisition how = {.address = mutex, .ordered = true, .coarse = is_coarse(usage)};
    if (WH_UNLIKELY(!how.coarse && usage->stacks_taken < MOST_STACKS))
        return false;
    usage->acquisitions++;
    wh_hold_begin_simply(self, lock, usage, how,
                         WH_LIKELY(how.coarse) ? begin_estimate(self, usage) : wh_now());
    return true;
}

bool wh_mutex_released_simply(struct wh_live_thread *self, const pthread_mutex_t *mutex)
{
    WH_INSIDE;
    struct wh_hold *hold = self->latest_hold;
    if (WH_UNLIKELY(!hold || hold->address != mutex || hold->lock->hold != hold))
        return false;
    if (hold->depth > 1) {
        hold->depth--;
        return true;
    }
    self->latest_hold = hold->earlier;
    return WH_LIKELY(hold->coarse) ? wh_hold_end_coarsely(self, hold)
                                   : wh_hold_end_simply(self, hold, wh_now_or_zero());
}

static bool is_success(int status)
{
    return status == 0 || status == EOWNERDEAD;
}

int wh_native_acquired(struct wh_live_thread *self, struct wh_native use, int status)
{
    WH_INSIDE;
    if (WH_LIKELY(is_success(status)))
        acquired(self, use, 0);
    return status;
}

int wh_native_tried(struct wh_live_thread *self, struct wh_native use, int status)
{
    if (status != EBUSY)
        return wh_native_acquired(self, use, status);
    WH_INSIDE;
    struct wh_lock *lock = find(self, use);
    if (lock)
        wh_usage(self, lock->resource, WH_OP_ACQUIRE)->failed_tries++;
    return status;
}

static bool crosses_processes(struct wh_native use)
{
    return use.family == WH_FAMILY_MUTEX ? glibc_mutex(use)->__kind & WH_MUTEX_PROCESS_SHARED
                                         : ((const pthread_rwlock_t *)use.address)->__data.__shared;
}

/* A child shares the real mutex with its parent, so the owner that it inherited goes stale. */
static bool has_stale_owner(const struct wh_live_thread *self, const struct wh_lock *lock,
                            struct wh_native use)
{
    const struct wh_hold *hold = WH_LOAD(lock->hold);
    if (!hold || use.family != WH_FAMILY_MUTEX || !crosses_processes(use))
        return false;
    const struct wh_live_thread *holder = wh_holder_of(hold);
    return holder == self ? glibc_mutex(use)->__owner != self->tid
                          : WH_LOAD(holder->phase) == WH_PHASE_INHERITED;
}

WH_OUT_OF_LINE void wh_native_wait(struct wh_live_thread *self, struct wh_native use)
{
    WH_INSIDE;
    uint64_t now = wh_now();
    if (wh_image_has(&urcu, use.caller) || !wh_wait_make_way(self, now))
        return;
    struct wh_lock *lock = find(self, use);
    if (lock && has_stale_owner(self, lock, use))
        wh_hold_break(self, lock, now);
    struct wh_awaited awaited = {.resource =
                                     lock ? lock->resource : wh_resource_others(kind_of(use)),
                                 .lock = lock,
                                 .stack = wh_native_stack(self, use.caller, true),
                                 .state = WH_LOCK_WAIT,
                                 .blames = true,
                                 .timed = use.may_give_up,
                                 .crosses_processes = crosses_processes(use)};
    wh_wait_begin(self, &self->wait, &awaited, now);
}

WH_OUT_OF_LINE int wh_native_waited(struct wh_live_thread *self, struct wh_native use, int status)
{
    if (!wh_current())
        return status;
    WH_INSIDE;
    bool is_own = self->wait.start_ns && !self->wait.for_intent;
    if (is_own)
        wh_wait_end(self, &self->wait, wh_now(), !is_success(status));
    if (is_success(status))
        acquired(self, use, is_own ? self->wait.awaited.stack : 0);
    return status;
}

/* Only a plain or adaptive mutex lets another thread unlock it. */
static bool allows_any_unlock(struct wh_native use)
{
    if (use.family != WH_FAMILY_MUTEX)
        return false;
    int kind = glibc_mutex(use)->__kind;
    int type = kind & WH_MUTEX_TYPE;
    return !(kind & (WH_MUTEX_ROBUST | WH_MUTEX_INHERITS_PRIORITY)) &&
           (type == PTHREAD_MUTEX_NORMAL || type == PTHREAD_MUTEX_ADAPTIVE_NP);
}

WH_OUT_OF_LINE static void release_for_another(struct wh_live_thread *self, struct wh_native use)
{
    if (wh_image_has(&urcu, use.caller))
        return;
    struct wh_lock *lock = wh_lock_find(self, use.address, use.family);
    if (lock && lock->owner && (allows_any_unlock(use) || lock->owner == self->id))
        wh_hold_break(self, lock, wh_now());
}

bool wh_native_release(struct wh_live_thread *self, struct wh_native use)
{
    WH_INSIDE;
    struct wh_hold *hold = wh_hold_of(self, use.address);
    if (WH_UNLIKELY(!hold)) {
        release_for_another(self, use);
        return false;
    }
    if (--hold->depth)
        return true;
    bool is_wanted = WH_UNLIKELY(WH_LOAD(hold->lock->waiter_count)) && wh_recording();
    uint32_t stack = is_wanted ? wh_native_stack(self, use.caller, true) : 0;
    hold->stack = hold->stack ?: stack;
    wh_hold_end(self, hold, stack);
    return true;
}

void wh_native_resume(struct wh_live_thread *self, struct wh_native use)
{
    WH_INSIDE;
    struct wh_lock *lock = find(self, use);
    use.may_give_up = true; /* its order was noted when it was first taken */
    struct wh_hold *hold = lock ? reentered(self, lock, use) : NULL;
    if (hold)
        hold->depth++;
    else if (lock)
        begin_hold(self, lock, wh_usage(self, lock->resource, WH_OP_ACQUIRE), use, 0);
}

void wh_native_forget(const void *address)
{
    struct wh_live_thread *self = wh_current();
    if (self) {
        WH_INSIDE;
        wh_lock_forget(self, address);
    }
}

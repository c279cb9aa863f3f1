#include "tracer/hooks/native.h"

#include "tracer/base/clock.h"
#include "tracer/base/image.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/stack.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

enum {
    /* Locks of one native caller that are told apart by the Python line too. */
    MOST_SITES = 16,
};

static struct wh_image urcu, tracer;

void wh_native_start(void)
{
    urcu = wh_image_of(urcu_bp_read_lock);
    tracer = wh_image_of(&tracer);
}

bool wh_native_is_own(const void *caller)
{
    return wh_image_has(&urcu, caller) || wh_image_has(&tracer, caller);
}

static struct wh_live_resource *resource_of(struct wh_live_thread *self, struct wh_native use)
{
    enum wh_kind kind = use.primitive->kind;
    struct wh_resource_event definition = {.kind = kind,
                                           .storage = wh_native_function(use.address),
                                           .waits_only = !wh_kind_has(kind, WH_IS_HELD),
                                           .adopted = true};
    uint64_t key =
        wh_resource_key(kind, (uintptr_t)(definition.storage ? use.address : use.caller));
    struct wh_live_resource *first = wh_resource_find(key);
    if (first && (definition.storage || WH_ADD(first->name_searches, 1) >= MOST_SITES))
        return first;
    definition.site = wh_native_stack(self, use.caller, true);
    if (first && first->definition.site != definition.site)
        key = wh_mix(key, definition.site);
    return wh_resource_get(key, &definition);
}

WH_OUT_OF_LINE static struct wh_instance *load(struct wh_live_thread *self, struct wh_native use)
{
    /* liburcu locks its registry as a thread exits, and a look-up then would register it again. */
    if (wh_image_has(&urcu, use.caller))
        return NULL;
    struct wh_instance *lock = wh_instance_load(&self->actor, use.address, WH_BY_NATIVE_CALL);
    if (lock && lock->kind != use.primitive->kind) {
        wh_instance_forget(&self->actor, use.address);
        lock = NULL;
    }
    return lock ? lock
                : wh_instance_add(&self->actor, use.address, WH_BY_NATIVE_CALL,
                                  resource_of(self, use));
}

static inline struct wh_instance *find(struct wh_live_thread *self, struct wh_native use)
{
    struct wh_instance *lock = wh_instance_cached(&self->actor, use.address, WH_BY_NATIVE_CALL);
    return WH_LIKELY(lock && lock->kind == use.primitive->kind) ? lock : load(self, use);
}

static inline void begin_hold(struct wh_live_thread *self, struct wh_instance *lock,
                              struct wh_live_usage *usage, struct wh_native use, uint32_t stack)
{
    struct wh_acquisition how = {.address = use.address,
                                 .stack = stack,
                                 .shared = use.shared,
                                 .ordered = !use.may_give_up,
                                 .coarse = wh_usage_is_hot(usage)};
    if (!stack && !how.coarse && usage->stacks_taken < WH_MOST_NATIVE_STACKS) {
        usage->stacks_taken++;
        how.stack = wh_native_stack(self, use.caller, false);
    }
    wh_hold_begin(&self->actor, lock, usage, how,
                  wh_hold_start_time(&self->actor, usage, how.coarse));
}

/* The hold that this acquisition only deepens, if it is one. */
static inline struct wh_hold *reentered(struct wh_live_thread *self, struct wh_instance *lock,
                                        struct wh_native use)
{
    if (use.shared)
        return wh_hold_of(&self->actor, use.address);
    bool is_deep = lock->owner == self->actor.id && use.primitive->depth &&
                   use.primitive->depth(use.address) > 1;
    return is_deep ? lock->hold : NULL;
}

static inline void acquired(struct wh_live_thread *self, struct wh_native use, uint32_t stack)
{
    struct wh_instance *lock = find(self, use);
    if (WH_UNLIKELY(!lock))
        return;
    struct wh_live_usage *usage = wh_usage(&self->actor, lock->resource, WH_OP_ACQUIRE);
    if (use.primitive->has_short_way)
        wh_instance_remember(&self->actor, use.address, lock, usage, WH_SHORTCUT_MUTEX);
    struct wh_hold *hold = reentered(self, lock, use);
    if (hold) {
        hold->depth++;
        usage->reentries++;
    } else {
        usage->acquisitions++;
        begin_hold(self, lock, usage, use, stack);
    }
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
    struct wh_instance *lock = find(self, use);
    if (lock)
        wh_usage(&self->actor, lock->resource, WH_OP_ACQUIRE)->failed_tries++;
    return status;
}

static const pid_t *owner_tid(struct wh_native use)
{
    return use.primitive->owner_tid ? use.primitive->owner_tid(use.address) : NULL;
}

/* A child shares the real mutex with its parent, so the owner that it inherited goes stale. */
static bool has_stale_owner(const struct wh_live_thread *self, const struct wh_instance *lock,
                            struct wh_native use)
{
    const struct wh_hold *hold = WH_LOAD(lock->hold);
    if (!hold || !owner_tid(use) || !use.primitive->crosses_processes(use.address))
        return false;
    const struct wh_live_thread *holder = wh_holder_of(hold);
    return holder == self ? *owner_tid(use) != self->tid
                          : WH_LOAD(holder->phase) == WH_PHASE_INHERITED;
}

WH_OUT_OF_LINE void wh_native_wait(struct wh_live_thread *self, struct wh_native use)
{
    WH_INSIDE;
    uint64_t now = wh_now();
    if (wh_image_has(&urcu, use.caller) || !wh_wait_make_way(&self->actor, now))
        return;
    struct wh_instance *lock = find(self, use);
    if (lock && has_stale_owner(self, lock, use))
        wh_hold_break(&self->actor, lock, now);
    struct wh_awaited awaited = {.resource = lock ? lock->resource
                                                  : wh_resource_others(use.primitive->kind),
                                 .instance = lock,
                                 .stack = wh_native_stack(self, use.caller, true),
                                 .state = WH_LOCK_WAIT,
                                 .blames = true,
                                 .timed = use.may_give_up,
                                 .crosses_processes = use.primitive->crosses_processes(use.address),
                                 .owner_tid = owner_tid(use)};
    wh_wait_begin(&self->actor, &self->actor.wait, &awaited, now);
}

WH_OUT_OF_LINE int wh_native_waited(struct wh_live_thread *self, struct wh_native use, int status)
{
    if (!wh_current())
        return status;
    WH_INSIDE;
    bool is_own = self->actor.wait.start_ns && !self->actor.wait.for_intent;
    if (is_own)
        wh_wait_end(&self->actor, &self->actor.wait, wh_now(), !is_success(status));
    if (is_success(status))
        acquired(self, use, is_own ? self->actor.wait.awaited.stack : 0);
    return status;
}

WH_OUT_OF_LINE static void release_for_another(struct wh_live_thread *self, struct wh_native use)
{
    if (wh_image_has(&urcu, use.caller))
        return;
    struct wh_instance *lock = wh_instance_find(&self->actor, use.address, WH_BY_NATIVE_CALL);
    bool is_its_own = owner_tid(use) && *owner_tid(use) == self->tid;
    self->actor.unseen_holds -= is_its_own && self->actor.unseen_holds;
    /* With no owner known, that only tells the waiters who let go. */
    if (lock && (lock->owner || WH_LOAD(lock->waiters.count)) &&
        (is_its_own || lock->owner == self->actor.id ||
         (use.primitive->anyone_unlocks && use.primitive->anyone_unlocks(use.address))))
        wh_hold_break(&self->actor, lock, wh_now());
}

bool wh_native_release(struct wh_live_thread *self, struct wh_native use)
{
    WH_INSIDE;
    struct wh_hold *hold = wh_hold_of(&self->actor, use.address);
    if (WH_UNLIKELY(!hold)) {
        release_for_another(self, use);
        return false;
    }
    if (--hold->depth)
        return true;
    bool is_wanted = WH_UNLIKELY(WH_LOAD(hold->instance->waiters.count)) && wh_recording();
    uint32_t stack = is_wanted ? wh_native_stack(self, use.caller, true) : 0;
    hold->stack = hold->stack ?: stack;
    wh_hold_end(&self->actor, hold, stack);
    return true;
}

void wh_native_resume(struct wh_live_thread *self, struct wh_native use)
{
    WH_INSIDE;
    struct wh_instance *lock = find(self, use);
    use.may_give_up = true; /* its order was noted when it was first taken */
    struct wh_hold *hold = lock ? reentered(self, lock, use) : NULL;
    if (hold)
        hold->depth++;
    else if (lock)
        begin_hold(self, lock, wh_usage(&self->actor, lock->resource, WH_OP_ACQUIRE), use, 0);
}

void wh_native_forget(const void *address)
{
    struct wh_live_thread *self = wh_current();
    if (self) {
        WH_INSIDE;
        wh_instance_forget(&self->actor, address);
    }
}

struct wh_instance *wh_native_wait_unheld(struct wh_live_thread *self, enum wh_kind kind,
                                          const void *address, const void *caller,
                                          const pid_t *owner_tid)
{
    WH_INSIDE;
    uint64_t now = wh_now();
    struct wh_native use = {address, caller,
                            .primitive = &(struct wh_native_primitive){.kind = kind}};
    struct wh_instance *lock = wh_wait_make_way(&self->actor, now) ? find(self, use) : NULL;
    if (!lock)
        return NULL;
    struct wh_awaited awaited = {.resource = lock->resource,
                                 .instance = lock,
                                 .stack = wh_native_stack(self, caller, true),
                                 .state = WH_LOCK_WAIT,
                                 .blames = true,
                                 .owner_tid = owner_tid};
    wh_wait_begin(&self->actor, &self->actor.wait, &awaited, now);
    return lock;
}

void wh_native_adopt_unheld(struct wh_live_thread *self, enum wh_kind kind, const void *address,
                            const void *caller)
{
    WH_INSIDE;
    find(self, (struct wh_native){address, caller,
                                  .primitive = &(struct wh_native_primitive){.kind = kind}});
}

void wh_native_waited_unheld(bool gave_up)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (self && !self->actor.wait.for_intent) {
        WH_INSIDE;
        wh_wait_end(&self->actor, &self->actor.wait, wh_now(), gave_up);
    }
}

void wh_native_release_unheld(struct wh_live_thread *self, struct wh_instance *lock,
                              const void *caller)
{
    bool is_wanted = WH_LOAD(lock->waiters.count) && wh_recording();
    uint32_t stack = is_wanted ? wh_native_stack(self, caller, true) : 0;
    wh_hold_break(&self->actor, lock, wh_now());
    WH_GUARD(lock);
    lock->waiters.last_release.stack = stack;
}

#include "tracer/cpython/parking.h"

#include "tracer/base/clock.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/blame.h"
#include "tracer/state/instance.h"
#include "tracer/state/text.h"
#include "tracer/state/thread.h"
#include "tracer/state/wait.h"

#include <string.h>

enum {
    SLEEPER_BITS = 10,
    /* A PyEvent with a sleeper. A PyMutex with one is also locked, and so 3. */
    EVENT_HAS_PARKED = 2,
};

/* A hint, checked against the lock's waiters. A collision loses only blame. */
static struct wh_instance *lock_by_semaphore[1 << SLEEPER_BITS];

/*
 * From 3.13, Python/parking_lot.c sleeps on a semaphore in a wait_entry on the thread's stack,
 * just after the address that is waited on. Returns that address, or NULL for other semaphores.
 */
static const char *parked_address(const void *semaphore)
{
    uintptr_t above = (uintptr_t)semaphore - (uintptr_t)__builtin_frame_address(0);
    return wh_py_layout.minor >= 13 && above < 4096 ? ((char *const *)semaphore)[-1] : NULL;
}

/* The type of the object that a mutex is in the header of, or NULL. */
static const void *locked_type(const char *mutex)
{
    if (!mutex || !WH_PY_HAS(object_mutex) || (uintptr_t)(mutex - wh_py_layout.at.object_mutex) % 8)
        return NULL;
    const void *type =
        wh_peek_pointer(mutex - wh_py_layout.at.object_mutex, wh_py_layout.at.object_type);
    const void *metatype = wh_peek_pointer(type, wh_py_layout.at.object_type);
    return (uintptr_t)wh_peek_pointer(metatype, wh_py_layout.at.type_flags) & WH_PY_IS_TYPE ? type
                                                                                            : NULL;
}

static const char *name_of_type(const void *type)
{
    const char *source = wh_peek_pointer(type, wh_py_layout.at.type_name);
    char name[64] = "";
    if (!wh_peek(source, name, sizeof name - 1))
        wh_peek(source, name, wh_min(sizeof name - 1, 4096 - (uintptr_t)source % 4096));
    const char *dot = strrchr(name, '.');
    return wh_text(dot ? dot + 1 : name);
}

static struct wh_live_resource *resource_for(enum wh_kind kind, const void *subject, uint32_t stack)
{
    struct wh_resource_event definition = {
        .kind = kind, .site = stack, .waits_only = true, .adopted = true};
    uint64_t site = wh_mix(0, stack);
    if (kind == WH_KIND_WORLD) {
        site = definition.site = 0;
    } else if (kind == WH_KIND_FILE_LOCK) {
        definition.type = name_of_type(wh_peek_pointer(subject, wh_py_layout.at.object_type));
        site = wh_mix(site, (uintptr_t)subject);
    } else if (kind == WH_KIND_OBJECT_LOCK) {
        definition.type = name_of_type(subject);
        site = wh_mix(site, (uintptr_t)definition.type);
    }
    return wh_resource_get(wh_resource_key(kind, site), &definition);
}

static struct wh_awaited describe(struct wh_live_thread *self, const void *address,
                                  enum wh_kind kind, const void *subject)
{
    uint32_t stack = wh_py_stack_of(self);
    struct wh_instance *instance = wh_instance_find(&self->actor, address, WH_BY_WAIT);
    if (instance && (instance->subject != subject || instance->kind != kind)) {
        wh_instance_forget(&self->actor, address);
        instance = NULL;
    }
    struct wh_live_resource *resource =
        instance ? instance->resource : resource_for(kind, subject, stack);
    if (!instance && (instance = wh_instance_add(&self->actor, address, WH_BY_WAIT, resource)))
        instance->subject = subject;
    return (struct wh_awaited){.resource = instance ? instance->resource : resource,
                               .instance = instance,
                               .stack = stack,
                               .state = kind == WH_KIND_WORLD ? WH_GIL_WAIT : WH_LOCK_WAIT,
                               .blames = true};
}

static struct wh_wait *begin(struct wh_live_thread *self, struct wh_wait *wait,
                             struct wh_awaited awaited, const void *semaphore, uint64_t start)
{
    if (wait->start_ns)
        return NULL;
    wh_wait_begin(&self->actor, wait, &awaited, start);
    wait->semaphore = semaphore;
    WH_STORE(lock_by_semaphore[wh_slot_of(semaphore, SLEEPER_BITS)], awaited.instance);
    return wait;
}

struct wh_wait *wh_py_park(struct wh_live_thread *self, const void *semaphore, bool timed)
{
    /* A free-threaded mutex spins on sched_yield() before it sleeps. */
    uint64_t start = wh_now();
    if (self->python.spin.since_ns && wh_since(self->python.spin.last_ns, start) < WH_SPIN_GAP_NS)
        start = wh_max(self->python.spin.since_ns, self->state_since_ns);
    self->python.spin.since_ns = 0;

    const char *parked = parked_address(semaphore);
    if (parked && wh_py_layout.free_threaded) {
        bool is_paused =
            self->python.state && parked == WH_PY_AT(self->python.state, thread_status);
        bool is_stopping = !is_paused && !self->actor.intent.is_on && timed &&
                           WH_LOAD(*parked) == EVENT_HAS_PARKED;
        if (is_paused || is_stopping) {
            struct wh_awaited awaited = describe(self, wh_py.runtime, WH_KIND_WORLD, NULL);
            awaited.blames = is_paused;
            return begin(self, &self->gil.wait, awaited, semaphore, start);
        }
    }
    if (self->actor.intent.is_on) {
        wh_intent_block(&self->actor, start);
        self->actor.wait.awaited.timed = timed;
        return &self->actor.wait;
    }

    const void *type = self->python.in_file ? NULL : locked_type(parked);
    enum wh_kind kind = self->python.in_file ? WH_KIND_FILE_LOCK
                        : type               ? WH_KIND_OBJECT_LOCK
                                             : WH_KIND_INTERNAL_LOCK;
    struct wh_awaited awaited = describe(self, parked ? parked : semaphore, kind,
                                         self->python.in_file ? self->python.in_file : type);
    awaited.timed = timed;
    if (self->python.in_file && !awaited.resource->definition.name)
        self->python.unnamed_file_lock = awaited.resource;
    return begin(self, &self->actor.wait, awaited, semaphore, start);
}

static bool has_sleeper(struct wh_instance *instance, const void *semaphore)
{
    WH_GUARD(instance);
    const struct wh_wait *wait;
    cds_hlist_for_each_entry_2 (wait, &instance->waiters.listed, link)
        if (WH_LOAD(wait->semaphore) == semaphore)
            return true;
    return false;
}

WH_OUT_OF_LINE void wh_py_unpark(struct wh_live_thread *self, const void *semaphore, uint32_t stack)
{
    struct wh_instance *instance = WH_LOAD(lock_by_semaphore[wh_slot_of(semaphore, SLEEPER_BITS)]);
    if (!instance || !WH_LOAD(instance->waiters.count) || !has_sleeper(instance, semaphore))
        return;
    struct wh_culprit culprit = {
        .actor = self->actor.id,
        .stack = self->collection.is_on ? self->collection.stack : stack ?: wh_py_stack_of(self),
        .cause = self->collection.is_on ? WH_CAUSE_GC : WH_CAUSE_HOLD,
        .releases = true,
    };
    WH_GUARD(instance);
    wh_blame(instance, &culprit, NULL, wh_now());
}

/* Sleeps, which are waits for a file's lock when they come between tries for it. */
#include "tracer/base/clock.h"
#include "tracer/base/image.h"
#include "tracer/base/peek.h"
#include "tracer/hooks/file_lock.h"
#include "tracer/hooks/poll.h"
#include "tracer/state/file_locks.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/retry.h"

/* One who sleeps longer has put the work off, and is not waiting. */
static const uint64_t LONGEST_SLEEP_NS = WH_SECOND;

struct nap {
    const void *caller;
    uint64_t length_ns;
    bool may_be_pythons; /* time.sleep() makes this call */
};

static bool was_used_by(const struct wh_live_thread *self, const struct wh_file_lock *lock)
{
    for (size_t i = 0; i < WH_LENGTH(self->files.recent_inodes); i++)
        if (self->files.recent_inodes[i] == lock->range.inode)
            return true;
    return false;
}

static bool is_of_this_call(const struct wh_live_thread *self, const struct wh_file_lock *lock)
{
    return lock->actor == self->actor.id && lock->call == self->gil.takes;
}

/* How well a hold explains the sleep: 0 for not at all. */
static int rank(const struct wh_live_thread *self, const struct wh_file_lock *lock,
                const struct wh_file_lock *upgrade)
{
    /* A writer that has just got in waits for the readers to leave. */
    if (upgrade)
        return !lock->range.is_exclusive && wh_is_one_file(&lock->range, &upgrade->range);
    /* Its own can be another connection's, which it left open. */
    return !lock->range.is_exclusive       ? 0
           : lock->actor == self->actor.id ? 1
                                           : 2 + was_used_by(self, lock);
}

/*
 * The kernel lets one process's threads share a range, so a library that locks ranges settles their
 * conflicts by itself. All that shows is that it sleeps while it has the range for another thread.
 */
static bool find_conflict(const struct wh_live_thread *self, const void *library,
                          struct wh_file_range *range)
{
    WH_GUARD(&wh_file_locks);
    const struct wh_file_lock *upgrade = NULL, *best = NULL;
    WH_EACH_FILE_HOLD (lock, self)
        if (lock->range.is_exclusive && lock->range.library == library &&
            is_of_this_call(self, lock))
            upgrade = lock;
    int best_rank = 0;
    bool is_unsure = false;
    WH_EACH_FILE_LOCK (lock) {
        bool is_settled_within = wh_file_lock_is_held(lock) && lock->range.library == library &&
                                 !lock->range.is_of_description && lock->range.end != UINT64_MAX;
        int its_rank = is_settled_within ? rank(self, lock, upgrade) : 0;
        if (its_rank > best_rank) {
            best = lock;
            best_rank = its_rank;
            is_unsure = false;
        } else if (its_rank && its_rank == best_rank) {
            is_unsure |= !wh_is_one_file(&lock->range, &best->range) ||
                         (!upgrade && lock->actor != best->actor);
            /* A writer's first range is its ticket, and a reader's last. */
            if ((lock->hold.start_ns > best->hold.start_ns) == (upgrade != NULL))
                best = lock;
        }
    }
    if (!best || is_unsure)
        return false;
    *range = best->range;
    range->descriptor = -1;
    range->is_exclusive = true;
    return true;
}

/* Python code may try once and go on to other things, so its first sleep proves nothing. */
static bool find_retried(struct wh_live_thread *self, struct nap nap, struct wh_file_range *range,
                         bool *is_native)
{
    struct wh_refusal refusal = self->files.refusal;
    self->files.refusal.at_ns = 0;
    if (nap.length_ns > LONGEST_SLEEP_NS)
        return false;
    const void *library = nap.may_be_pythons ? NULL : wh_image_of(nap.caller).map;
    *range = refusal.range;
    *is_native = true;
    bool is_retry = refusal.at_ns && library == range->library && refusal.call == self->gil.takes;
    if (library && (is_retry || (self->has_python_name && find_conflict(self, library, range)))) {
        self->files.refusal.range.inode =
            0; /* that the library retries says nothing of its caller */
        return true;
    }
    *is_native = false;
    return refusal.at_ns && refusal.is_retrying &&
           wh_since(refusal.at_ns, wh_now()) < WH_RETRY_GAP_NS;
}

/* The thread, if this sleep may be part of a wait. */
static inline struct wh_live_thread *suspect(bool may_be_pythons)
{
    struct wh_live_thread *self = wh_current_if_known();
    bool may_be =
        self && (self->files.refusal.at_ns || (!may_be_pythons && WH_LOAD(wh_file_locks.held)));
    return may_be && !self->actor.wait.start_ns && WH_LOAD(wh_tracing) ? self : NULL;
}

/* Returns whether it is part of a wait. */
static bool fall_asleep(struct wh_live_thread *self, struct nap nap)
{
    WH_KEEP_ERRNO;
    WH_INSIDE;
    struct wh_file_range range;
    bool is_native;
    struct wh_awaited awaited = find_retried(self, nap, &range, &is_native)
                                    ? wh_await_file(self, &range, nap.caller)
                                    : (struct wh_awaited){0};
    if (!awaited.resource)
        return false;
    awaited.timed = true; /* for all that is known */
    wh_retry_sleep(&self->actor, &awaited,
                   is_native && self->files.retried_in_call != self->gil.takes, wh_now());
    self->files.retried_in_call = self->gil.takes;
    return true;
}

static void wake(struct wh_live_thread *self, bool was_waiting)
{
    if (self != wh_current_if_known())
        return;
    WH_KEEP_ERRNO;
    WH_INSIDE;
    self->files.slept_until_ns = wh_now();
    if (was_waiting)
        wh_retry_wake(&self->actor, self->files.slept_until_ns);
}

#define RETURN_SLEEP(may_be_pythons, length_ns, call)                                     \
    struct wh_live_thread *self = suspect(may_be_pythons);                                \
    if (WH_LIKELY(!self))                                                                 \
        return call;                                                                      \
    bool waits = fall_asleep(self, (struct nap){WH_CALLER(), length_ns, may_be_pythons}); \
    __typeof__(call) result = (call);                                                     \
    wake(self, waits);                                                                    \
    return result

/* Of a timespec or a timeval, which may be a bad pointer. */
static uint64_t length_of(const void *time, uint64_t unit_ns)
{
    long parts[2];
    if (!wh_peek(time, parts, sizeof parts))
        return UINT64_MAX;
    return wh_min((uint64_t)parts[0], UINT32_MAX) * WH_SECOND + (uint64_t)parts[1] * unit_ns;
}

WH_EXPORT int usleep(useconds_t length)
{
    RETURN_SLEEP(false, length * WH_MICROSECOND, WH_REAL(usleep)(length));
}

WH_EXPORT unsigned sleep(unsigned seconds)
{
    RETURN_SLEEP(false, seconds * WH_SECOND, WH_REAL(sleep)(seconds));
}

WH_EXPORT int nanosleep(const struct timespec *length, struct timespec *left)
{
    RETURN_SLEEP(false, length_of(length, 1), WH_REAL(nanosleep)(length, left));
}

WH_EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                              struct timespec *left)
{
    RETURN_SLEEP(true,
                 wh_since(flags & TIMER_ABSTIME ? wh_clock_read(clock) : 0, length_of(time, 1)),
                 WH_REAL(clock_nanosleep)(clock, flags, time, left));
}

/* Before 3.11, time.sleep() is a select on nothing. */
WH_EXPORT int select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                     struct timeval *length)
{
    RETURN_SLEEP(true, count ? UINT64_MAX : length_of(length, WH_MICROSECOND),
                 wh_select(count, reads, writes, errors, length, WH_CALLER()));
}

#include "tracer/state/thread.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/hold.h"
#include "tracer/state/loan.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/profile.h"
#include "tracer/state/text.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    MOST_THREADS = 4096
};

struct wh_slab wh_threads = WH_SLAB(struct wh_live_thread, MOST_THREADS);
__thread struct wh_live_thread *wh_self;
bool wh_tracing;
bool (*wh_is_exiting)(void);

static uint32_t last_id;
static uint32_t ended_count;
static pthread_key_t exit_key;
static bool has_exit_key;

struct wh_cpu_mark wh_thread_next_mark(const struct wh_live_thread *thread, struct wh_cpu_mark mark,
                                       uint64_t cpu_ns, uint64_t now)
{
    struct wh_cpu_mark next = {
        .cpu_ns = wh_max(cpu_ns, mark.cpu_ns),
        .gil_held_ns = wh_stopwatch_read(WH_LOAD(thread->times[WH_GIL_HELD]), now),
        .outside_ns = wh_stopwatch_read(WH_LOAD(thread->times[WH_OUTSIDE]), now),
    };
    /* CPU time that holding the GIL cannot explain was spent without it. */
    uint64_t unexplained =
        wh_since(wh_since(mark.gil_held_ns, next.gil_held_ns), next.cpu_ns - mark.cpu_ns);
    next.nogil_cpu_ns =
        mark.nogil_cpu_ns + wh_min(unexplained, wh_since(mark.outside_ns, next.outside_ns));
    return next;
}

/* The CPU clock is too dear for every change of state, but a long stretch can afford it. */
WH_COLD static void end_long_stretch(struct wh_live_thread *self, enum wh_state state,
                                     uint64_t since, uint64_t now)
{
    struct wh_cpu_mark before = self->cpu_mark;
    struct wh_cpu_mark after =
        wh_thread_next_mark(self, before, wh_clock_read(CLOCK_THREAD_CPUTIME_ID), now);
    {
        WH_GUARD(self);
        self->cpu_mark = after;
    }

    uint64_t duration = now - since;
    if (duration < WH_MILLISECOND)
        return;
    bool idle =
        2 * (after.nogil_cpu_ns - before.nogil_cpu_ns) < after.outside_ns - before.outside_ns;
    bool sampled = WH_LOAD(self->seen.stretch_since_ns) == since;
    wh_batch_add_example(&(struct wh_event){
        .type = WH_EVENT_stretch,
        .stretch = {.thread = self->id,
                    .state = state == WH_OUTSIDE && idle ? WH_BLOCKED : state,
                    .start_ns = since,
                    .duration_ns = duration,
                    .stack = sampled ? WH_LOAD(self->seen.stretch_stack) : 0},
    });
}

static enum wh_state implied_state(const struct wh_live_thread *self)
{
    if (self->gil_wait.start_ns)
        return WH_GIL_WAIT;
    if (self->has_gil && !self->gil_is_transient)
        return WH_GIL_HELD;
    return self->wait.start_ns ? self->wait.awaited.state : WH_OUTSIDE;
}

void wh_thread_update_state(struct wh_live_thread *self, uint64_t now)
{
    enum wh_state state = implied_state(self);
    if (state == self->state)
        return;
    now = wh_max(now, self->state_since_ns);
    enum wh_state before = self->state;
    uint64_t since = self->state_since_ns;
    bool is_young = wh_thread_state_is_young(self, now);
    wh_thread_change_state(self, before, state, now);
    if (!is_young)
        end_long_stretch(self, before, since, now);
}

void wh_thread_begin_life(struct wh_live_thread *self, uint64_t now)
{
    self->tid = gettid();
    self->handle = pthread_self();
    pthread_getcpuclockid(self->handle, &self->cpu_clock);
    self->cpu_mark = (struct wh_cpu_mark){0};
    self->start_ns = self->state_since_ns = now;
    self->state = implied_state(self);
    memset(self->times, 0, sizeof self->times);
    memset(&self->seen, 0, sizeof self->seen);
    wh_stopwatch_start(&self->times[self->state], now);
}

void wh_thread_rename(struct wh_live_thread *thread, const char *name, bool from_python,
                      bool daemon)
{
    char fitted[WH_THREAD_NAME_SIZE];
    wh_text_copy(fitted, sizeof fitted, name);
    WH_GUARD(thread);
    if ((thread->has_python_name && !from_python) ||
        (thread->has_python_name == from_python && strcmp(thread->name, fitted) == 0))
        return;
    memcpy(thread->name, fitted, sizeof fitted);
    thread->has_python_name = from_python;
    thread->daemon = daemon;
    thread->name_version++;
}

static void take_os_name(struct wh_live_thread *self)
{
    char name[16];
    if (!self->has_python_name && prctl(PR_GET_NAME, name) == 0)
        wh_thread_rename(self, name, false, false);
}

static void end_thread(void *record)
{
    WH_KEEP_ERRNO;
    struct wh_live_thread *self = record;
    wh_busy = true; /* for good: destructors that run later pass through */
    if (self != wh_self)
        return;
    uint64_t now = wh_max(wh_now(), self->state_since_ns);
    self->intends = false;
    wh_wait_end(self, &self->gil_wait, now, true);
    wh_wait_end(self, &self->wait, now, true);
    wh_holds_abandon(self, now, wh_is_exiting && wh_is_exiting());
    wh_loans_abandon(self, now);
    /* Once the tracer is quiet, a seccomp filter may kill for these system calls. */
    if (WH_LOAD(wh_tracing)) {
        take_os_name(self);
        end_long_stretch(self, self->state, self->state_since_ns, now);
    }
    self->end_ns = now;
    wh_self = NULL;
    WH_ADD(ended_count, 1);
    WH_STORE(self->phase, WH_PHASE_ENDED);
}

/* Made early because setting one of the first 32 keys never allocates. */
__attribute__((constructor)) static void create_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
}

bool wh_threads_start(void)
{
    return has_exit_key && wh_slab_reserve(&wh_threads);
}

struct wh_live_thread *wh_thread_reserve(void)
{
    struct wh_live_thread *thread = wh_slab_take(&wh_threads);
    if (thread)
        *thread = (struct wh_live_thread){.id = WH_ADD(last_id, 1) + 1, .phase = WH_PHASE_STARTING};
    return thread;
}

void wh_thread_attach(struct wh_live_thread *thread)
{
    WH_KEEP_ERRNO;
    WH_INSIDE;
    wh_thread_begin_life(thread, wh_now());
    urcu_bp_register_thread();
    take_os_name(thread);
    pthread_setspecific(exit_key, thread);
    wh_self = thread;
    WH_STORE(thread->phase, WH_PHASE_LIVE);
}

WH_COLD struct wh_live_thread *wh_thread_adopt(void)
{
    if (!WH_LOAD(wh_tracing))
        return NULL;
    struct wh_live_thread *thread = wh_thread_reserve();
    if (thread) {
        wh_thread_attach(thread);
    } else {
        wh_notice(WH_LIMIT_THREADS);
        wh_busy = true;
    }
    return thread;
}

void wh_thread_free(struct wh_live_thread *thread)
{
    if (thread->phase == WH_PHASE_ENDED)
        WH_ADD(ended_count, -1);
    wh_usages_free(thread);
    wh_profile_free(thread);
    WH_STORE(thread->phase, WH_PHASE_FREE);
    wh_slab_give(&wh_threads, thread);
}

uint32_t wh_threads_ended(void)
{
    return WH_LOAD(ended_count);
}

struct wh_live_thread *wh_thread_by_handle(pthread_t handle)
{
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE && pthread_equal(thread->handle, handle))
            return thread;
    return NULL;
}

struct wh_waker wh_thread_ending(pthread_t handle, uint64_t since_ns)
{
    struct wh_waker first = {0}; /* since a handle is used again */
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) == WH_PHASE_ENDED && pthread_equal(thread->handle, handle) &&
            thread->end_ns >= since_ns && (!first.thread || thread->end_ns < first.at_ns))
            first = (struct wh_waker){.thread = thread->id, .at_ns = thread->end_ns};
    return first;
}

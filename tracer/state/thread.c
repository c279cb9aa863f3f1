#include "tracer/state/thread.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/text.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_THREADS = 4096
};

struct wh_slab wh_threads = WH_SLAB(struct wh_live_thread, MOST_THREADS);
__thread struct wh_live_thread *wh_self;
bool wh_tracing, wh_has_keepers;

uint32_t wh_new_actor_id(void)
{
    static uint32_t last_id;
    return WH_ADD(last_id, 1) + 1;
}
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
WH_COLD void wh_thread_end_stretch(struct wh_live_thread *self, enum wh_state state, uint64_t since,
                                   uint64_t now)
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
        .stretch = {.thread = self->actor.id,
                    .state = state == WH_OUTSIDE && idle ? WH_BLOCKED : state,
                    .start_ns = since,
                    .duration_ns = duration,
                    .stack = sampled ? WH_LOAD(self->seen.stretch_stack) : 0},
    });
}

static enum wh_state implied_state(const struct wh_live_thread *self)
{
    if (self->gil.wait.start_ns)
        return WH_GIL_WAIT;
    if (self->gil.is_held && !self->gil.is_transient)
        return WH_GIL_HELD;
    return self->actor.wait.start_ns ? self->actor.wait.awaited.state : WH_OUTSIDE;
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
        wh_thread_end_stretch(self, before, since, now);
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
    if (!from_python && strcmp(name, thread->title) == 0)
        return;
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

void wh_thread_note_exception(struct wh_live_thread *thread, const char *class, uint32_t stack)
{
    WH_GUARD(thread);
    wh_text_copy(thread->exception, sizeof thread->exception, class);
    thread->exception_stack = stack;
    thread->name_version++;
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
            thread->end_ns >= since_ns && (!first.actor || thread->end_ns < first.at_ns))
            first = (struct wh_waker){.actor = thread->id, .at_ns = thread->end_ns};
    return first;
}

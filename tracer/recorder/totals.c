/* A thread's definition and cumulative totals. */
#include "tracer/base/clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/syscalls.h"
#include "tracer/state/hold.h"
#include "tracer/state/thread.h"

#include <string.h>

/* A thread that has used less CPU than this since is not worth a read of /proc. */
static const uint64_t CORE_WAIT_CPU_NS = 200 * WH_MICROSECOND;

/* Up to this many always get their totals, which a reader can use even after a loss. */
enum {
    FEW_THREADS = 64
};

static void define(struct wh_live_thread *thread, enum wh_phase phase)
{
    char name[WH_THREAD_NAME_SIZE], exception[WH_EXCEPTION_NAME_SIZE];
    if (phase == WH_PHASE_LIVE && !WH_LOAD(thread->has_python_name) &&
        thread->seen.defined_in != wh_epoch && wh_kernel_thread_name(thread->tid, name))
        wh_thread_rename(thread, name, false, false);
    if (thread->seen.defined_in == wh_epoch &&
        thread->seen.name_version == WH_LOAD(thread->name_version))
        return;

    struct wh_thread_event event = {.thread = thread->id,
                                    .tid = thread->tid,
                                    .name = name,
                                    .inherited = phase == WH_PHASE_INHERITED,
                                    .origin = wh_define_stack(thread->origin)};
    {
        WH_GUARD(thread);
        memcpy(name, thread->name, sizeof name);
        event.native = !thread->has_python_name;
        event.daemon = thread->daemon;
        memcpy(exception, thread->exception, sizeof exception);
        event.exception = *exception ? exception : NULL;
        event.exception_stack = thread->exception_stack;
        thread->seen.name_version = thread->name_version;
    }
    event.exception_stack = wh_define_stack(event.exception_stack);
    thread->seen.defined_in = wh_epoch;
    wh_emit(&(struct wh_event){.type = WH_EVENT_thread, .thread = event});
}

/* Returns the moment of the reading. It is read again if this thread was held up in it. */
static uint64_t read_times(const struct wh_live_thread *thread, bool ended, uint64_t *times)
{
    for (int attempt = 0;; attempt++) {
        uint64_t before = wh_now();
        wh_stopwatch watches[WH_OUTSIDE];
        for (enum wh_state state = 0; state < WH_OUTSIDE; state++)
            watches[state] = WH_LOAD(thread->times[state]);
        uint64_t after = wh_now();
        if (!ended && after - before > 20 * WH_MICROSECOND && attempt < 8)
            continue;

        uint64_t now = ended ? thread->end_ns : wh_max(after, thread->start_ns);
        uint64_t left = now - thread->start_ns;
        for (enum wh_state state = 0; state < WH_OUTSIDE; state++) {
            times[state] = wh_min(wh_stopwatch_read(watches[state], now), left);
            left -= times[state];
        }
        times[WH_OUTSIDE] = left;
        return now;
    }
}

/* Splits the time outside every wait, so that neither part ever shrinks. */
static void read_cpu(struct wh_live_thread *thread, bool ended, bool baseline, uint64_t outside,
                     uint64_t cpu_ns, uint64_t now)
{
    struct wh_cpu_mark mark;
    {
        WH_GUARD(thread);
        mark = thread->cpu_mark;
    }
    if (!ended)
        mark = wh_thread_next_mark(thread, mark, cpu_ns, now);

    uint64_t computed = mark.nogil_cpu_ns;
    if (!baseline) {
        uint64_t before = thread->seen.nogil_cpu_ns;
        computed =
            before + wh_min(wh_since(before, computed), wh_since(thread->seen.outside_ns, outside));
    }
    thread->seen.nogil_cpu_ns = wh_min(computed, outside);
    thread->seen.outside_ns = outside;
    thread->seen.cpu_ns = wh_max(thread->seen.cpu_ns, mark.cpu_ns);

    if (!ended &&
        (baseline || thread->seen.cpu_ns - thread->seen.core_wait_cpu_ns >= CORE_WAIT_CPU_NS)) {
        thread->seen.core_wait_cpu_ns = thread->seen.cpu_ns;
        wh_kernel_core_wait(thread->tid, &thread->seen.core_wait_ns);
    }
}

static void emit_totals(struct wh_live_thread *thread, bool ended, bool baseline, uint64_t cpu_ns)
{
    uint64_t times[WH_OUTSIDE + 1];
    uint64_t now = read_times(thread, ended, times);
    read_cpu(thread, ended, baseline, times[WH_OUTSIDE], cpu_ns, now);
    WH_EMIT(thread_totals, .thread = thread->id, .start_ns = thread->start_ns, .end_ns = now,
            .ended = ended, .gil_held_ns = times[WH_GIL_HELD], .gil_wait_ns = times[WH_GIL_WAIT],
            .lock_wait_ns = times[WH_LOCK_WAIT], .queue_wait_ns = times[WH_QUEUE_WAIT],
            .sync_wait_ns = times[WH_SYNC_WAIT], .nogil_cpu_ns = thread->seen.nogil_cpu_ns,
            .blocked_ns = times[WH_OUTSIDE] - thread->seen.nogil_cpu_ns,
            .cpu_ns = thread->seen.cpu_ns, .core_wait_ns = thread->seen.core_wait_ns,
            .lock_held_ns = wh_lock_held_ns(&thread->actor, ended ? now : wh_now()),
            .lock_held_estimated = thread->actor.lock_held_estimated,
            .gil_takes = thread->gil.takes, .gil_forced = thread->gil.forced_drops,
            .gil_voluntary = thread->gil.voluntary_drops);
}

static void emit_usage(const struct wh_live_actor *actor, struct wh_live_usage *usage, bool full)
{
    /* Stops first: a start read after them can only add an interval that is really open. */
    wh_stopwatch held = WH_LOAD(usage->held_stops);
    held += WH_LOAD(usage->held);
    wh_stopwatch waited = WH_LOAD(usage->waited);
    uint64_t now = wh_now();
    struct wh_usage_event event = {
        .thread = actor->id,
        .op = usage->op,
        .acquisitions = usage->acquisitions,
        .contentions = usage->contentions,
        .wait_ns = wh_stopwatch_read(waited, now),
        .held_ns = wh_stopwatch_read(held, now),
        .held_estimated = usage->held_estimated,
        .failed_tries = usage->failed_tries,
        .timeouts = usage->timeouts,
        .reentries = usage->reentries,
        .foreign_releases = usage->foreign_releases,
        .returns = usage->returns,
        .abandoned = usage->abandoned,
        .cancellations = usage->cancellations,
    };
    uint64_t sum = event.acquisitions + event.contentions + event.wait_ns + event.held_ns +
                   event.failed_tries + event.timeouts + event.reentries + event.foreign_releases +
                   event.returns + event.abandoned + event.cancellations;
    if (!sum || (sum == usage->seen_sum && !full))
        return;
    usage->seen_sum = sum;
    event.resource = wh_define_resource(usage->resource);
    event.stack = wh_define_stack(WH_LOAD(usage->giving_stack));
    wh_emit(&(struct wh_event){.type = WH_EVENT_usage, .usage = event});
}

void wh_emit_usages(const struct wh_live_actor *actor, bool full)
{
    for (struct wh_live_usage *usage = WH_LOAD(actor->usages); usage; usage = usage->next)
        emit_usage(actor, usage, full);
}

/* Whether the thread has not run since its last totals, nor has what it waits for changed hands. */
static bool is_still(struct wh_live_thread *thread, uint64_t cpu_ns)
{
    uint64_t before = thread->seen.posture;
    uint64_t posture = wh_mix(wh_mix(wh_hash_open(thread), cpu_ns), thread->state_since_ns);
    thread->seen.posture = wh_mix(wh_mix(posture, thread->seen.stack), thread->syscall.version);
    enum wh_state state = WH_LOAD(thread->state);
    return thread->seen.posture == before && cpu_ns && !WH_LOAD(thread->actor.holding) &&
           !WH_LOAD(thread->files.holds) && state != WH_GIL_HELD && state != WH_GIL_WAIT;
}

void wh_emit_still(struct wh_still_event *still)
{
    if (still->threads)
        wh_emit(&(struct wh_event){.type = WH_EVENT_still, .still = *still});
    still->threads = 0;
}

static void add_still(struct wh_still_event *still, const struct wh_live_thread *thread)
{
    if (still->first_thread + still->threads != thread->id)
        wh_emit_still(still);
    if (!still->threads++)
        still->first_thread = thread->id;
}

void wh_emit_thread(struct wh_live_thread *thread, enum wh_phase phase, bool full, bool baseline,
                    struct wh_still_event *still)
{
    define(thread, phase);
    thread->seen.run_start_ns = 0;
    wh_syscall_settle(thread, phase != WH_PHASE_LIVE, baseline);
    if (phase != WH_PHASE_INHERITED) {
        /* First, so that whatever the thread does while it is read shows in the next reading. */
        uint64_t cpu_ns = phase == WH_PHASE_LIVE ? wh_clock_read(thread->cpu_clock) : 0;
        if (is_still(thread, cpu_ns) && !full && WH_LOAD(wh_threads.used) > FEW_THREADS) {
            add_still(still, thread);
            return;
        }
        emit_totals(thread, phase == WH_PHASE_ENDED, baseline, cpu_ns);
        wh_emit_usages(&thread->actor, full);
    }
    if (phase != WH_PHASE_ENDED)
        wh_emit_open(thread);
    wh_emit_open_syscall(thread);
}

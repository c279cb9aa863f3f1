#include "tracer/recorder/sampler.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/stacks.h"
#include "tracer/recorder/cores.h"
#include "tracer/recorder/loops/loops.h"
#include "tracer/recorder/open.h"
#include "tracer/recorder/syscalls.h"
#include "tracer/recorder/vote.h"
#include "tracer/state/batch.h"
#include "tracer/state/file_locks.h"
#include "tracer/state/hold.h"
#include "tracer/state/keeper.h"
#include "tracer/state/loan.h"
#include "tracer/state/stack.h"
#include "tracer/state/task.h"
#include "tracer/state/thread.h"

/* A thread that has not run for this many samples has its CPU clock read only that often. */
enum {
    IDLE_TICKS = 10
};

/* Splits WH_OUTSIDE by the CPU clock. Returns whether the thread has run since the last sample. */
static bool sample_cpu(struct wh_live_thread *thread, bool took_gil, uint64_t now)
{
    uint32_t idle = took_gil ? 0 : thread->seen.idle_ticks;
    if (idle >= IDLE_TICKS && idle % IDLE_TICKS) {
        thread->seen.idle_ticks++;
        thread->seen.state = WH_BLOCKED;
        return false;
    }
    struct wh_cpu_mark before = thread->seen.sampled;
    struct wh_cpu_mark after =
        wh_thread_next_mark(thread, before, wh_clock_read(thread->cpu_clock), now);
    thread->seen.sampled = after;
    bool ran = after.cpu_ns != before.cpu_ns;
    thread->seen.idle_ticks = ran ? 0 : idle + 1;
    bool computes = 2 * (after.nogil_cpu_ns - before.nogil_cpu_ns) >
                    wh_since(before.outside_ns, after.outside_ns);
    thread->seen.state = computes ? WH_NOGIL_CPU : WH_BLOCKED;
    return ran;
}

/* A native wait's stack has a native frame on top, and perhaps nothing else. */
static bool is_whole_python_stack(uint32_t stack)
{
    const struct wh_frame *frame = wh_frame(stack);
    const struct wh_live_function *function = frame ? wh_function(frame->function) : NULL;
    if (!function || function->definition.address)
        return false;
    while (wh_frame(frame->caller))
        frame = wh_frame(frame->caller);
    return !frame->caller;
}

/* What a thread without the GIL has worked out itself, which saves a walk through the kernel. */
static uint32_t known_stack(const struct wh_live_thread *thread, uint64_t takes)
{
    struct wh_wait wait;
    if (wh_copy_wait(&thread->actor.wait, &wait) && is_whole_python_stack(wait.awaited.stack))
        return wait.awaited.stack;
    bool is_parked = takes && WH_LOAD(thread->python.parked_stack_takes) == takes;
    return is_parked ? WH_LOAD(thread->python.parked_stack) : 0;
}

static void vote(struct wh_hold *hold, uint32_t stack)
{
    if (WH_LOAD(hold->instance_id) && stack)
        wh_cast_vote(&hold->running_stack, &hold->running_votes, stack);
}

static void vote_in_stretch(struct wh_live_thread *thread, uint64_t since_ns, uint32_t stack)
{
    if (thread->seen.stretch_since_ns != since_ns)
        thread->seen.stretch_votes = 0;
    wh_cast_vote(&thread->seen.stretch_stack, &thread->seen.stretch_votes, stack);
    WH_STORE(thread->seen.stretch_since_ns, since_ns);
}

static void sample_thread(struct wh_live_thread *thread, uint64_t now, uint64_t interval)
{
    uint32_t last_stack = thread->seen.stack;
    enum wh_state last_state = thread->seen.state;
    uint64_t takes = WH_LOAD(thread->gil.takes);
    enum wh_state state = WH_LOAD(thread->state);
    uint64_t since = WH_LOAD(thread->state_since_ns);
    bool took_gil = takes != thread->seen.gil_takes || thread->seen.state == WH_GIL_HELD;
    bool changed = since != thread->seen.state_since_ns;
    /* A take is counted before the state changes, and the last sample may have fallen between. */
    bool moved = took_gil || changed || state == WH_GIL_HELD || !thread->seen.has_stack;
    thread->seen.gil_takes = takes;
    thread->seen.state_since_ns = since;
    thread->seen.state = state;

    bool ran = state == WH_OUTSIDE &&
               sample_cpu(thread, took_gil || changed || wh_loops_have_turned(thread), now);
    if (wh_py_layout.free_threaded)
        moved |= ran;

    if (moved && WH_LOAD(wh_py.patched)) {
        thread->seen.stack =
            (state == WH_GIL_HELD ? 0 : known_stack(thread, takes)) ?: wh_py_stack_of(thread);
        thread->seen.has_stack = true;
    }

    if (state == WH_GIL_HELD)
        wh_py_look_for_drag(thread);
    wh_syscall_sample(thread, changed, ran, now);
    uint32_t stack = thread->seen.stack;
    if (state == WH_GIL_HELD && WH_LOAD(thread->gil.takes) == takes)
        vote(&thread->gil.hold, stack);
    if (stack && WH_LOAD(thread->gil.takes) == takes && WH_LOAD(thread->state_since_ns) == since)
        vote_in_stretch(thread, since, stack);
    WH_EACH_HOLD (hold, &thread->actor)
        if (!wh_keeper_of(hold))
            vote(hold, stack);
    WH_EACH_LOAN (loan, &thread->actor)
        vote(loan, stack);
    WH_EACH_FILE_HOLD (lock, thread)
        vote(&lock->hold, stack);
    uint64_t stands_for = wh_min(interval, wh_since(thread->start_ns, now));
    bool has_stayed = stack == last_stack && thread->seen.state == last_state;
    if (!thread->seen.stay_start_ns || !has_stayed)
        thread->seen.stay_start_ns = now - stands_for;
    if (!thread->seen.run_start_ns || !has_stayed)
        thread->seen.run_start_ns = now - stands_for;
    wh_tally(&(struct wh_tally_key){.type = WH_EVENT_sample,
                                    .start_ns = thread->seen.run_start_ns,
                                    .resource = wh_running_role(thread),
                                    .thread = thread->id,
                                    .stack = stack,
                                    .state = thread->seen.state},
             1, stands_for);
}

void wh_sample(uint64_t now, uint64_t interval_ns)
{
    bool lacks_state = false;
    uint64_t unstopped_ns = wh_cores_deduct_stop(now, interval_ns);
    WH_EACH_THREAD (thread) {
        if (WH_LOAD(thread->phase) != WH_PHASE_LIVE)
            continue;
        sample_thread(thread, now, interval_ns);
        wh_sample_loops(thread, now, unstopped_ns);
        lacks_state |= !WH_LOAD(thread->python.state) && now - thread->start_ns < 10 * interval_ns;
    }
    if (lacks_state && wh_py_layout.free_threaded && WH_LOAD(wh_py.patched))
        wh_py_find_thread_states();
    wh_sample_blame(now, unstopped_ns);
    wh_sample_clients(now, unstopped_ns);
}

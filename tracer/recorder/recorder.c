#include "tracer/recorder/recorder.h"

#include "tracer/base/clock.h"
#include "tracer/base/futex.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/arguments.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/errands.h"
#include "tracer/recorder/kernel.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/recorder/listeners.h"
#include "tracer/recorder/loader.h"
#include "tracer/recorder/lttng.h"
#include "tracer/recorder/native/looks.h"
#include "tracer/recorder/own_threads.h"
#include "tracer/recorder/process.h"
#include "tracer/recorder/requests.h"
#include "tracer/recorder/roll.h"
#include "tracer/recorder/sampler.h"
#include "tracer/state/bell.h"
#include "tracer/state/instance.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/wait.h"

static const uint64_t KEYFRAME_NS = 100 * WH_MILLISECOND;
/* The coarse clock's step while recording, even with sampling off. */
static const uint64_t LONGEST_TICK_NS = 10 * WH_MILLISECOND;
/* How long the program waits for the recorder. LTTng gives its daemon 3 s to answer. */
static const uint64_t START_PATIENCE_NS = 4 * WH_SECOND;
static const uint64_t PATIENCE_NS = 2 * WH_SECOND;
static const uint64_t POLL_NS = 100 * WH_MICROSECOND;

enum {
    MANY_THREADS = 64,
};

/* A futex word, which the recorder and the program's threads move on in turn. */
enum status {
    ABSENT,
    STARTING,
    RUNNING,
    EXITING,
    EXECUTING,
    FINISHED,
    LEAVING,
};

static uint32_t status;
static pid_t recorded_pid;
static pid_t finishing_tid;
/* Held while the recorder works, so that a fork copies its maps in one piece. */
static pthread_mutex_t working = PTHREAD_MUTEX_INITIALIZER;

static bool change_status(uint32_t from, enum status to)
{
    if (!WH_REPLACE(status, &from, to))
        return false;
    wh_wake_all(&status);
    wh_bell_ring();
    return true;
}

static bool start_work_within(uint64_t ns)
{
    struct timespec deadline = wh_deadline_after(ns);
    return wh_libc.pthread_mutex_clocklock(&working, CLOCK_MONOTONIC, &deadline) == 0;
}

struct schedule {
    uint64_t sampled_ns;
    uint64_t keyframe_ns;
    uint64_t next_tick_ns;
};

/* Returns how long to sleep. */
static uint64_t tick(struct schedule *last)
{
    uint64_t now = wh_clock_tick();
    uint32_t hz = wh_process.event.sample_hz;
    uint64_t step = hz ? wh_min(WH_SECOND / hz, LONGEST_TICK_NS) : LONGEST_TICK_NS;
    /* A recorder that starts again in mid-recording has no last sample. */
    if (!wh_recording() || !hz || !last->sampled_ns) {
        last->sampled_ns = now;
        wh_looks_rest();
    } else if (now + step / 2 >= last->sampled_ns + WH_SECOND / hz || step == WH_SECOND / hz) {
        wh_sample(now, wh_since(last->sampled_ns, now));
        wh_look(now, wh_since(last->sampled_ns, now));
        last->sampled_ns = now;
    }

    bool churning = wh_instances_are_churning() || wh_threads_ended() > MANY_THREADS;
    bool is_crowded = wh_recording() && WH_LOAD(wh_threads.used) > MANY_THREADS;
    if (now + step / 2 >= last->keyframe_ns + KEYFRAME_NS * (is_crowded ? 2 : 1) ||
        wh_keyframe_is_urgent()) {
        last->keyframe_ns = now;
        wh_keyframe(WH_REASON_PERIODIC, WH_OBSTACLE_NONE);
    } else if (wh_instances_are_churning()) {
        wh_instances_make_room();
        wh_maps_maintain();
    }
    wh_requests_tend(now);
    wh_lttng_pass_wakeups();
    wh_roll_collect();

    if (!wh_recording() && !churning)
        return WH_DORMANT_TICK_NS;
    /* Uneven steps keep samples from locking on to a periodic program. */
    return step * 3 / 4 + wh_mix(0, now) % (step / 2);
}

/* Ticks keep to their times, or samples would find the thread that asked just where it did. */
static uint64_t serve(struct schedule *last)
{
    uint32_t request;
    if (wh_bell_has_request(&request)) {
        bool was_recording = wh_recording();
        wh_bell_answer(request, wh_keyframe_on_request());
        last->keyframe_ns = wh_now();
        if (was_recording != wh_recording())
            last->next_tick_ns = 0;
    }
    uint64_t now = wh_clock_read(CLOCK_MONOTONIC);
    if (now < last->next_tick_ns)
        return last->next_tick_ns - now;
    uint64_t pause = tick(last);
    last->next_tick_ns = now + pause;
    return pause;
}

/* Until there is an obstacle. */
static void record(void)
{
    struct schedule last = {0};
    for (enum wh_obstacle obstacle = WH_OBSTACLE_NONE; !obstacle;) {
        uint32_t rings = wh_bell_rings();
        enum status seen = WH_LOAD(status);
        uint64_t pause = KEYFRAME_NS;
        /* A thread that forks holds `working`, and may be waiting for one that has an errand. */
        do
            wh_errands_run();
        while (!start_work_within(LONGEST_TICK_NS));
        obstacle = wh_own_threads_obstacle();
        if (seen == EXITING || seen == EXECUTING)
            wh_keyframe(seen == EXITING ? WH_REASON_EXIT : WH_REASON_EXEC, WH_OBSTACLE_NONE);
        else if (seen != FINISHED && obstacle)
            wh_keyframe(WH_REASON_PERIODIC, obstacle);
        else if (seen != FINISHED)
            pause = serve(&last);
        wh_libc.pthread_mutex_unlock(&working);

        if (seen == EXITING || seen == EXECUTING)
            change_status(seen, FINISHED);
        else if (seen == STARTING && !obstacle)
            change_status(STARTING, RUNNING);
        if (!obstacle && WH_LOAD(status) != LEAVING)
            wh_bell_wait(rings, pause);
    }
}

static void set_tracing(bool tracing)
{
    WH_STORE(wh_tracing, tracing);
    wh_clock_allow_cpu_clocks(tracing);
}

static void *run(void *unused)
{
    (void)unused;
    wh_clock_start();
    urcu_bp_register_thread();
    const struct wh_provider *provider = wh_lttng_start();
    wh_loader_done();
    if (provider) {
        wh_emit_start(provider);
        wh_arguments_start(provider);
        wh_requests_listen(provider);
        wh_clock_allow_cycles(wh_kernel_trusts_cycles());
        wh_keyframe_make_next_full();
        wh_looks_start();
        record();
        wh_looks_rest();
    }
    wh_listeners_dismiss();
    /* A thread that asked for this decides what follows. */
    if (WH_SWAP(status, ABSENT) != LEAVING)
        wh_recorder_stay_away();
    wh_wake_all(&status);
    return NULL;
}

enum wh_obstacle wh_recorder_start(void)
{
    wh_own_threads_begin();
    status = STARTING;
    recorded_pid = getpid();
    set_tracing(true);
    wh_loader_offer();
    uint64_t deadline = wh_clock_read(CLOCK_MONOTONIC) + START_PATIENCE_NS;
    int error = wh_own_thread_create(&(pthread_t){0}, NULL, run, NULL, true);
    if (error) {
        wh_loader_done();
        /* No thread can be made after unshare(CLONE_NEWPID). */
        wh_own_threads_meet(error == EINVAL ? WH_OBSTACLE_NAMESPACE : WH_OBSTACLE_THREAD_LIMIT);
    } else {
        wh_loader_serve(START_PATIENCE_NS);
        wh_wait_while(&status, STARTING, wh_since(wh_clock_read(CLOCK_MONOTONIC), deadline));
    }
    if (change_status(STARTING, ABSENT))
        wh_own_threads_meet(WH_OBSTACLE_NO_LTTNG);
    if (WH_LOAD(status) != ABSENT)
        return WH_OBSTACLE_NONE;
    wh_recorder_stay_away();
    return wh_own_threads_obstacle();
}

bool wh_recorder_leave(enum wh_obstacle obstacle)
{
    if (!wh_recorder_is_here())
        return false;
    bool was_running = change_status(RUNNING, LEAVING);
    wh_own_threads_meet(obstacle);
    uint64_t deadline = wh_clock_read(CLOCK_MONOTONIC) + PATIENCE_NS;
    wh_wait_while(&status, LEAVING, PATIENCE_NS);
    set_tracing(false);
    while (!wh_own_threads_are_gone()) {
        if (wh_clock_read(CLOCK_MONOTONIC) > deadline)
            return false;
        wh_pause(POLL_NS);
    }
    return was_running && wh_own_threads_obstacle() == obstacle;
}

bool wh_recorder_is_here(void)
{
    return WH_LOAD(status) != ABSENT && !wh_is_own_thread && getpid() == recorded_pid;
}

void wh_recorder_stay_away(void)
{
    set_tracing(false);
    wh_clock_stop();
}

void wh_recorder_finish(enum wh_reason reason)
{
    WH_KEEP_ERRNO;
    if (!wh_recorder_is_here())
        return;
    enum status request = reason == WH_REASON_EXIT ? EXITING : EXECUTING;
    if (change_status(RUNNING, request))
        finishing_tid = gettid();
    wh_wait_while(&status, request, wh_recording() ? PATIENCE_NS : KEYFRAME_NS);
}

void wh_recorder_go_on(void)
{
    WH_KEEP_ERRNO;
    if (finishing_tid == gettid() && !change_status(EXECUTING, RUNNING))
        change_status(FINISHED, RUNNING);
}

bool wh_recorder_pause(void)
{
    if (WH_LOAD(status) != RUNNING || !start_work_within(PATIENCE_NS))
        return false;
    if (WH_LOAD(status) != RUNNING) {
        wh_libc.pthread_mutex_unlock(&working);
        return false;
    }
    wh_lttng_lock();
    urcu_bp_before_fork();
    return true;
}

void wh_recorder_resume(void)
{
    urcu_bp_after_fork_parent();
    wh_lttng_unlock(false);
    wh_libc.pthread_mutex_unlock(&working);
}

void wh_recorder_resume_in_child(void)
{
    urcu_bp_after_fork_child();
    wh_lttng_unlock(true);
    wh_libc.pthread_mutex_unlock(&working);
    wh_clock_set_recording(false);
    status = ABSENT;
}

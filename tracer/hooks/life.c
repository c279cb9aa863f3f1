#include "tracer/hooks/life.h"

#include "tracer/base/allocator.h"
#include "tracer/base/clock.h"
#include "tracer/base/libc.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/cpython/stacks.h"
#include "tracer/hooks/native.h"
#include "tracer/recorder/aside.h"
#include "tracer/recorder/confinement/limits.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/own_threads.h"
#include "tracer/recorder/process.h"
#include "tracer/recorder/recorder.h"
#include "tracer/recorder/roll.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/profile/profiles.h"
#include "tracer/state/start.h"
#include "tracer/state/waking.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool has_started;

/* In a child, the thread that forked, until it runs Python. A child that only execs never does. */
static __thread struct wh_live_thread *survivor;
static __thread bool was_busy;
static __thread bool has_recorder;
static __thread bool has_just_forked;
static uint32_t fork_stack;

/* The thread stays busy until after the fork: other libraries' handlers run in between. */
static void before_fork(void)
{
    WH_KEEP_ERRNO;
    struct wh_live_thread *self = wh_current();
    was_busy = wh_busy;
    wh_busy = true;
    uint32_t stack = self ? wh_py_stack_of(self) : 0;
    has_recorder = self && wh_recorder_pause();
    if (has_recorder)
        fork_stack = stack;
    else if (self)
        wh_roll_count_missing();
}

static void after_fork_in_parent(void)
{
    WH_KEEP_ERRNO;
    if (has_recorder)
        wh_recorder_resume();
    has_just_forked = true;
    wh_busy = was_busy;
}

static void after_fork_in_child(void)
{
    WH_KEEP_ERRNO;
    wh_tracing = false;
    wh_guards_reset();
    wh_own_threads_reset();
    wh_aside_reset();
    if (has_recorder) {
        survivor = wh_self;
        wh_recorder_resume_in_child();
    }
    wh_self = NULL;
    wh_busy = was_busy;
}

static void finish(void)
{
    wh_recorder_finish(WH_REASON_EXIT);
    wh_own_threads_let_end();
}

static enum wh_obstacle find_obstacle(void)
{
    wh_seccomp_look();
    if (!wh_seccomp_allows(WH_CALLS_TO_RECORD))
        return WH_OBSTACLE_SECCOMP;
    if (!wh_own_threads_prepare())
        return WH_OBSTACLE_UNKNOWN_LIBRARY;
    return wh_limits_obstacle() ?: wh_allocator_is_wrapped() ? WH_OBSTACLE_MEMORY_PROFILER : 0;
}

static bool prepare(void)
{
    wh_clock_bypass_fakes();
    wh_process_start();
    wh_roll_start();
    wh_clock_tick();
    return wh_state_start(wh_process_program()) &&
           pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0 &&
           atexit(finish) == 0 && at_quick_exit(finish) == 0;
}

/* The thread is in the first keyframe, but traced only if there is a recorder to send it. */
static void start_recorder(struct wh_live_thread *self, bool is_forked)
{
    WH_INSIDE;
    bool has_signed = wh_roll_sign(WH_OBSTACLE_NONE);
    enum wh_obstacle obstacle =
        is_forked && wh_limits_are_crowded() ? WH_OBSTACLE_THREAD_LIMIT : wh_start_recording();
    wh_self = obstacle ? NULL : self;
    if (has_signed && obstacle)
        wh_roll_sign(obstacle);
    else if (!has_signed && (obstacle || (wh_process.run && !wh_recording())))
        wh_roll_count_missing();
}

static void start_child(void)
{
    struct wh_live_thread *self = survivor;
    survivor = NULL;
    {
        WH_INSIDE;
        wh_seccomp_look();
        if (!wh_seccomp_allows(WH_CALLS_TO_RECORD)) {
            wh_roll_count_missing();
            return;
        }
        wh_process_forked(self->id, fork_stack);
        wh_state_after_fork(self, wh_py_stack_of);
        wh_forget_sleepers();
        wh_py_profiling_after_fork();
        wh_py_requests_after_fork();
        wh_profile_after_fork(self);
        wh_thread_begin_life(self, wh_clock_tick());
    }
    start_recorder(self, true);
}

void wh_python_runs(void)
{
    WH_KEEP_ERRNO;
    if (survivor && !wh_busy)
        start_child();
}

/* Whether this is the process's first Python, and the tracer is ready for it. */
static bool start_state(const void *caller)
{
    WH_INSIDE;
    wh_libc_resolve();
    wh_native_start();
    if (!wh_py_find(caller) || WH_SWAP(has_started, true))
        return false;
    wh_process_read_run();
    enum wh_obstacle obstacle = find_obstacle();
    if (!obstacle) {
        wh_limits_begin_measuring();
        obstacle = prepare() ? WH_OBSTACLE_NONE : WH_OBSTACLE_MEMORY_LIMIT;
    }
    if (obstacle)
        wh_roll_sign(obstacle);
    return !obstacle;
}

void wh_python_starts(const void *caller)
{
    WH_KEEP_ERRNO;
    wh_python_runs();
    if (WH_LOAD(has_started) || !start_state(caller))
        return;
    struct wh_live_thread *self = wh_thread_reserve();
    wh_thread_attach(self);
    wh_thread_rename(self, "MainThread", true, false);
    start_recorder(self, false);
    WH_INSIDE;
    wh_limits_end_measuring();
}

/*
 * From 3.12, os.fork() warns if /proc/self/stat shows other threads, and counts its own if that
 * cannot be opened. So it cannot be opened where the only others are the tracer's.
 */
static bool hides_own_threads(const char *path, const void *caller)
{
    if (!has_just_forked || !wh_own_thread_count() || !wh_image_has(&wh_py.image, caller) ||
        strcmp(path, "/proc/self/stat") != 0)
        return false;
    WH_KEEP_ERRNO;
    has_just_forked = false;
    struct stat tasks; /* a link for each thread, and two of the directory's own */
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink <= 3 + wh_own_thread_count();
}

WH_EXPORT FILE *fopen(const char *path, const char *mode)
{
    return hides_own_threads(path, WH_CALLER()) ? NULL : WH_REAL(fopen)(path, mode);
}

WH_EXPORT FILE *fopen64(const char *path, const char *mode)
{
    return hides_own_threads(path, WH_CALLER()) ? NULL : WH_REAL(fopen64)(path, mode);
}

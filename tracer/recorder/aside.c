#include "tracer/recorder/aside.h"

#include "tracer/base/allocator.h"
#include "tracer/base/guard.h"
#include "tracer/base/libc.h"
#include "tracer/recorder/confinement/identity.h"
#include "tracer/recorder/confinement/limits.h"
#include "tracer/recorder/recorder.h"

enum {
    /* Each costs milliseconds, and a program may change its identity for every request. */
    MOST_RETURNS = 16
};

static pthread_mutex_t stepping = PTHREAD_MUTEX_INITIALIZER;
static pid_t stepping_in;
static unsigned returns;

enum wh_obstacle wh_start_recording(void)
{
    if (wh_allocator_is_diverted())
        return WH_OBSTACLE_MEMORY_PROFILER;
    if (!wh_limits_leave_room())
        return WH_OBSTACLE_MEMORY_LIMIT;
    wh_identity_note();
    return wh_recorder_start();
}

struct wh_aside wh_take_turn(void)
{
    WH_KEEP_ERRNO;
    /* While another thread has stepped aside there are none, but there soon will be. */
    pid_t other = WH_LOAD(stepping_in);
    if (wh_busy || !(other ? other == getpid() : wh_recorder_is_here()))
        return (struct wh_aside){0};
    wh_busy = true;
    wh_libc.pthread_mutex_lock(&stepping);
    WH_STORE(stepping_in, getpid());
    return (struct wh_aside){.has_turn = true};
}

void wh_step_aside_in_turn(struct wh_aside *aside, enum wh_obstacle obstacle)
{
    WH_KEEP_ERRNO;
    if (!aside->has_turn)
        return;
    bool is_last = returns++ == MOST_RETURNS;
    aside->has_stepped = true;
    aside->may_return = wh_recorder_leave(is_last ? WH_OBSTACLE_RESTARTS : obstacle) && !is_last;
}

struct wh_aside wh_step_aside(enum wh_obstacle obstacle)
{
    struct wh_aside aside = wh_take_turn();
    wh_step_aside_in_turn(&aside, obstacle);
    return aside;
}

void wh_step_back(struct wh_aside aside)
{
    WH_KEEP_ERRNO;
    if (!aside.has_turn)
        return;
    if (aside.has_stepped && (!aside.may_return || wh_start_recording()))
        wh_recorder_stay_away();
    WH_STORE(stepping_in, 0);
    wh_libc.pthread_mutex_unlock(&stepping);
    wh_busy = false;
}

bool wh_go_quiet(enum wh_obstacle obstacle)
{
    struct wh_aside aside = wh_step_aside(obstacle);
    aside.may_return = false;
    wh_step_back(aside);
    return aside.has_stepped;
}

void wh_aside_reset(void)
{
    stepping = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    stepping_in = 0;
    returns = 0;
}

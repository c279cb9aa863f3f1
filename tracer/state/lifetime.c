#include "tracer/state/lifetime.h"

#include "tracer/base/clock.h"
#include "tracer/state/hold.h"
#include "tracer/state/loan.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/profiles.h"
#include "tracer/state/requests/serving.h"
#include "tracer/state/task.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"
#include "tracer/state/waking.h"

#include <sys/prctl.h>

bool (*wh_is_exiting)(void);

static uint32_t ended_count;
static pthread_key_t exit_key;
static bool has_exit_key;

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
    self->actor.intent.is_on = false;
    wh_abandon_sleep();
    wh_wait_end(&self->actor, &self->gil.wait, now, true);
    wh_wait_end(&self->actor, &self->actor.wait, now, true);
    wh_holds_abandon(&self->actor, now, wh_is_exiting && wh_is_exiting());
    wh_loans_abandon(&self->actor, now);
    wh_requests_leave_thread(self, now);
    wh_tasks_leave_thread(self);
    /* Once the tracer is quiet, a seccomp filter may kill for these system calls. */
    if (WH_LOAD(wh_tracing)) {
        take_os_name(self);
        wh_thread_end_stretch(self, self->state, self->state_since_ns, now);
    }
    self->end_ns = now;
    wh_self = NULL;
    wh_in_hand = NULL;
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
    if (thread) {
        uint32_t id = wh_new_actor_id();
        *thread = (struct wh_live_thread){
            .id = id, .phase = WH_PHASE_STARTING, .actor = {.id = id, .thread = thread}};
        thread->acting = &thread->actor;
    }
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
    wh_in_hand = &thread->in_hand;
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
    wh_usages_free(&thread->actor);
    wh_profile_free(thread);
    wh_loops_free(thread->loops);
    WH_STORE(thread->phase, WH_PHASE_FREE);
    wh_slab_give(&wh_threads, thread);
}

uint32_t wh_threads_ended(void)
{
    return WH_LOAD(ended_count);
}

#include "tracer/state/start.h"

#include "tracer/state/batch.h"
#include "tracer/state/blame.h"
#include "tracer/state/file_locks.h"
#include "tracer/state/hold.h"
#include "tracer/state/instance.h"
#include "tracer/state/kin.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/notice.h"
#include "tracer/state/queue.h"
#include "tracer/state/requests/request.h"
#include "tracer/state/share.h"
#include "tracer/state/stack.h"
#include "tracer/state/task.h"
#include "tracer/state/text.h"
#include "tracer/state/usage.h"

bool wh_state_start(const char *program)
{
    return wh_texts_start() && wh_stacks_start(program) && wh_resources_start() &&
           wh_usages_start() && wh_instances_start() && wh_queues_start() && wh_batches_start() &&
           wh_shares_start() && wh_loops_start() && wh_threads_start();
}

static void forget_wait(struct wh_wait *wait)
{
    if (wait->awaited.instance)
        wh_waiters_detach(wait->awaited.instance);
    wait->start_ns = 0;
}

void wh_state_after_fork(struct wh_live_thread *survivor,
                         uint32_t (*stack_of)(struct wh_live_thread *))
{
    wh_guards_reset();
    if (wh_has_requests)
        wh_requests_forget(survivor);
    for (enum wh_limit limit = WH_LIMIT_THREADS; limit < WH_COUNT_OF(limit); limit++)
        wh_notices[limit] = 0;
    wh_kin = (struct wh_kin){0};
    wh_tasks_forget(survivor);
    survivor->greenlets.alive = 0;
    survivor->greenlets.running = (struct wh_task_ref){0}; /* the child numbers its tasks anew */
    wh_loops_free(survivor->loops);

    /* Fork handlers take native locks, and give them back in the child before it is traced. */
    WH_EACH_HOLD (hold, &survivor->actor) {
        if (hold->address && !hold->released_ns) {
            wh_waiters_detach(hold->instance);
            wh_hold_end(&survivor->actor, hold, 0);
        }
    }

    /* A signal handler may have forked in the midst of a wait, among waiters that are gone. */
    if (survivor->actor.wait.start_ns && survivor->actor.wait.awaited.instance) {
        wh_waiters_detach(survivor->actor.wait.awaited.instance);
        survivor->actor.wait.awaited.blames = false;
    }
    WH_EACH_THREAD (thread) {
        if (thread == survivor || thread->phase == WH_PHASE_FREE ||
            thread->phase == WH_PHASE_INHERITED)
            continue;
        forget_wait(&thread->actor.wait);
        forget_wait(&thread->gil.wait);
        wh_loops_free(thread->loops);
        if (thread->phase != WH_PHASE_LIVE || !thread->actor.holding) {
            wh_thread_free(thread);
            continue;
        }
        thread->phase = WH_PHASE_INHERITED;
        thread->seen.stack = stack_of(thread);
        WH_EACH_HOLD (hold, &thread->actor)
            hold->running_stack = thread->seen.stack;
    }
    wh_file_locks_after_fork(survivor);
}

#include "tracer/state/start.h"

#include "tracer/state/batch.h"
#include "tracer/state/hold.h"
#include "tracer/state/lock.h"
#include "tracer/state/notice.h"
#include "tracer/state/queue.h"
#include "tracer/state/stack.h"
#include "tracer/state/text.h"
#include "tracer/state/thread.h"
#include "tracer/state/usage.h"
#include "tracer/state/wait.h"

bool wh_state_start(const char *program)
{
    return wh_texts_start() && wh_stacks_start(program) && wh_resources_start() &&
           wh_usages_start() && wh_locks_start() && wh_queues_start() && wh_batches_start() &&
           wh_threads_start();
}

static void forget_wait(struct wh_wait *wait)
{
    if (wait->awaited.lock)
        wh_waits_detach(wait->awaited.lock);
    wait->start_ns = 0;
}

void wh_state_after_fork(struct wh_live_thread *survivor,
                         uint32_t (*stack_of)(struct wh_live_thread *))
{
    wh_guards_reset();
    for (enum wh_limit limit = WH_LIMIT_THREADS; limit < WH_COUNT_OF(limit); limit++)
        wh_notices[limit] = 0;

    /* Fork handlers take native locks, and give them back in the child before it is traced. */
    WH_EACH_HOLD (hold, survivor) {
        if (hold->address && !hold->released_ns) {
            wh_waits_detach(hold->lock);
            wh_hold_end(survivor, hold, 0);
        }
    }

    WH_EACH_THREAD (thread) {
        if (thread == survivor || thread->phase == WH_PHASE_FREE ||
            thread->phase == WH_PHASE_INHERITED)
            continue;
        forget_wait(&thread->wait);
        forget_wait(&thread->gil_wait);
        if (thread->phase != WH_PHASE_LIVE || !thread->holding) {
            wh_thread_free(thread);
            continue;
        }
        thread->phase = WH_PHASE_INHERITED;
        thread->seen.stack = stack_of(thread);
        WH_EACH_HOLD (hold, thread)
            hold->running_stack = thread->seen.stack;
    }
}

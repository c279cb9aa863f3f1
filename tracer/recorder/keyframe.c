#include "tracer/recorder/keyframe.h"

#include "tracer/base/clock.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/api.h"
#include "tracer/recorder/arguments.h"
#include "tracer/recorder/cores.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/process.h"
#include "tracer/state/gil.h"
#include "tracer/state/lock.h"
#include "tracer/state/notice.h"
#include "tracer/state/order.h"
#include "tracer/state/queue.h"
#include "tracer/state/thread.h"

#include <string.h>

static const uint64_t FULL_EVERY_NS = WH_SECOND;
enum {
    EPOCHS_BETWEEN_ORDERS = 5
};

static struct {
    uint32_t process;
    uint32_t number;
    unsigned takers;
    bool ran_unrecorded;
    uint64_t own_cpu_ns;
    uint64_t earlier_cpu_ns; /* of recorder threads that have ended */
    uint64_t full_due_ns;
    uint64_t notices[WH_COUNT_OF(limit)];
} last;

static void emit_process(bool full)
{
    struct wh_event event = {.type = WH_EVENT_process, .process = wh_process.event};
    wh_define_stack(event.process.fork_stack);
    event.process.switch_interval_ns = wh_gils[0].interval_ns;
    uint64_t cpu_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns < last.own_cpu_ns)
        last.earlier_cpu_ns += last.own_cpu_ns;
    last.own_cpu_ns = cpu_ns;
    event.process.tracer_cpu_ns = last.earlier_cpu_ns + cpu_ns;
    wh_emit(&event);
    if (full)
        wh_emit_arguments();
}

static void emit_notices(bool full)
{
    wh_notices[WH_LIMIT_NO_SAMPLING] = wh_process.event.sample_hz && !wh_peek_works();
    wh_notices[WH_LIMIT_GREENLETS] = WH_LOAD(wh_py.has_greenlets) && WH_LOAD(wh_py.follows_calls);
    for (enum wh_limit limit = 0; limit < WH_COUNT_OF(limit); limit++) {
        uint64_t count = WH_LOAD(wh_notices[limit]);
        if (count && (full || count != last.notices[limit]))
            WH_EMIT(notice, limit, count);
        last.notices[limit] = count;
    }
}

/* Renews the thread's rations of exact timing and of stacks. */
static void renew(struct wh_thread *thread)
{
    if (WH_LOAD(thread->native_stacks) || WH_LOAD(thread->waker_stacks))
        thread->native_stacks = thread->waker_stacks = 0;
    for (struct wh_usage *usage = WH_LOAD(thread->usages); usage; usage = usage->next)
        if (WH_LOAD(usage->brief_holds) || WH_LOAD(usage->stacks_taken))
            usage->brief_holds = usage->stacks_taken = 0;
}

static void visit_threads(bool full, bool baseline)
{
    WH_EACH_THREAD (thread) {
        enum wh_phase phase = WH_LOAD(thread->phase);
        if (phase < WH_PHASE_LIVE)
            continue;
        if (wh_recording()) {
            wh_emit_thread(thread, phase, full, baseline);
            wh_emit_calls(thread, phase == WH_PHASE_ENDED, baseline);
        }
        if (phase == WH_PHASE_ENDED)
            wh_thread_free(thread);
        else
            renew(thread);
    }
}

static void emit_body(bool full, bool baseline, enum wh_reason reason, enum wh_obstacle obstacle)
{
    wh_settle_open_waits(wh_now());
    const struct wh_batch *batch = wh_batch_swap();
    wh_tables_maintain();
    if (full || reason != WH_REASON_PERIODIC || obstacle != WH_OBSTACLE_NONE)
        emit_process(full);
    wh_emit_cores(full || reason != WH_REASON_PERIODIC);
    wh_emit_call_cost(full);
    visit_threads(full, baseline);
    wh_emit_timers(full);
    if (!baseline)
        wh_emit_batch(batch);
    wh_emit_resources(wh_now());
    emit_notices(full);
    WH_EMIT(keyframe_end, last.number++, wh_now(), reason, obstacle);
}

void wh_keyframe_make_next_full(void)
{
    last.full_due_ns = 0;
    wh_orders_forget();
}

void wh_keyframe(enum wh_reason reason, enum wh_obstacle obstacle)
{
    if (last.process != wh_process.origin.process) {
        memset(&last, 0, sizeof last);
        last.process = wh_process.origin.process;
    }
    wh_locks_make_room();
    uint64_t now = wh_clock_tick();
    bool baseline = !last.takers;
    bool full = baseline || now >= last.full_due_ns;
    unsigned takers = wh_emit_keyframe(&(struct wh_keyframe_event){
        WH_FORMAT_VERSION, last.number, now, full, baseline, last.ran_unrecorded});
    bool has_new_taker = takers > last.takers;
    last.takers = takers;

    if (!takers) {
        last.ran_unrecorded = true;
        wh_clock_set_recording(false);
        wh_queues_collect(now);
        visit_threads(false, false);
        if (wh_tables_need_maintenance())
            wh_tables_maintain();
        return;
    }

    if (baseline)
        wh_clock_set_recording(true);
    else
        wh_clock_steer();
    if (has_new_taker || (full && wh_epoch % EPOCHS_BETWEEN_ORDERS == 0))
        wh_orders_forget();
    if (full || has_new_taker)
        last.full_due_ns = full ? now + FULL_EVERY_NS : now;
    emit_body(full, baseline, reason, obstacle);
}

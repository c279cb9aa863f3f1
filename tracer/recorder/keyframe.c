#include "tracer/recorder/keyframe.h"

#include "tracer/base/clock.h"
#include "tracer/base/peek.h"
#include "tracer/cpython/patch.h"
#include "tracer/recorder/arguments.h"
#include "tracer/recorder/budget.h"
#include "tracer/recorder/cores.h"
#include "tracer/recorder/daemon_clock.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/process.h"
#include "tracer/recorder/requests.h"
#include "tracer/recorder/shares.h"
#include "tracer/recorder/sweep.h"
#include "tracer/recorder/syscalls.h"
#include "tracer/state/gil.h"
#include "tracer/state/instance.h"
#include "tracer/state/kin.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/notice.h"
#include "tracer/state/order.h"
#include "tracer/state/queue.h"
#include "tracer/state/share.h"

#include <signal.h>
#include <string.h>

enum {
    EPOCHS_BETWEEN_ORDERS = 5,
    MANY_ENDED_THREADS = 512,
    TALLIES_A_THREAD = 2,
};

static struct {
    uint32_t process;
    uint32_t number;
    unsigned takers;
    uint32_t least_rank;
    bool ran_unrecorded, was_named, has_new_taker;
    uint64_t own_cpu_ns;
    uint64_t earlier_cpu_ns; /* of recorder threads that have ended */
    uint64_t baseline_cpu_ns, emitted_cpu_ns;
    uint64_t full_due_ns; /* 0 if the next must be full */
    uint64_t notices[WH_COUNT_OF(limit)];
} last;

static uint64_t tracer_cpu_ns(void)
{
    uint64_t cpu_ns = wh_clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns < last.own_cpu_ns)
        last.earlier_cpu_ns += last.own_cpu_ns;
    last.own_cpu_ns = cpu_ns;
    return last.earlier_cpu_ns + cpu_ns;
}

/* A recording can end at any keyframe, and must have most of the tracer's CPU time by then. */
static void emit_process(bool full, bool baseline, bool is_last)
{
    uint64_t cpu_ns = tracer_cpu_ns();
    if (baseline)
        last.baseline_cpu_ns = cpu_ns;
    bool is_named = WH_LOAD(wh_kin.is_named);
    if (!full && !is_last && is_named == last.was_named &&
        cpu_ns - last.emitted_cpu_ns < (cpu_ns - last.baseline_cpu_ns) / 5)
        return;
    /* Python takes its handlers away as it exits. */
    struct sigaction term;
    if (sigaction(SIGTERM, NULL, &term) == 0 && term.sa_handler != SIG_DFL)
        wh_process.event.catches_term = true;
    struct wh_event event = {.type = WH_EVENT_process, .process = wh_process.event};
    wh_define_stack(event.process.fork_stack);
    last.was_named = is_named;
    event.process.name = is_named ? wh_kin.name : NULL;
    event.process.switch_interval_ns = wh_gils[0].interval_ns;
    event.process.tracer_cpu_ns = last.emitted_cpu_ns = cpu_ns;
    wh_emit(&event);
    if (full)
        wh_emit_arguments();
}

static void emit_notices(bool full)
{
    wh_notices[WH_LIMIT_NO_SAMPLING] = wh_process.event.sample_hz && !wh_peek_works();
    wh_notices[WH_LIMIT_GREENLETS] = WH_LOAD(wh_py.has_greenlets) && WH_LOAD(wh_py.follows_calls);
    wh_notices[WH_LIMIT_UNPATCHED] = wh_py_patch_is_awaited() && WH_LOAD(wh_threads.used) > 1;
    for (enum wh_limit limit = 0; limit < WH_COUNT_OF(limit); limit++) {
        uint64_t count = WH_LOAD(wh_notices[limit]);
        if ((count && full) || count != last.notices[limit])
            WH_EMIT(notice, limit, count);
        last.notices[limit] = count;
    }
}

void wh_renew_usages(struct wh_live_actor *actor)
{
    for (struct wh_live_usage *usage = WH_LOAD(actor->usages); usage; usage = usage->next)
        if (WH_LOAD(usage->brief_holds) || WH_LOAD(usage->stacks_taken))
            usage->brief_holds = usage->stacks_taken = 0;
}

/* Renews the thread's rations of exact timing and of stacks. */
static void renew(struct wh_live_thread *thread)
{
    if (WH_LOAD(thread->python.native_stacks))
        thread->python.native_stacks = 0;
    if (WH_LOAD(thread->dormant_mutexes))
        thread->dormant_mutexes = 0;
    wh_renew_usages(&thread->actor);
}

/* And their tasks. Returns how many actors there are. */
static uint32_t visit_threads(bool full, bool baseline)
{
    uint32_t count = 0;
    struct wh_still_event still = {.end_ns = wh_now()};
    WH_EACH_THREAD (thread) {
        enum wh_phase phase = WH_LOAD(thread->phase);
        if (phase < WH_PHASE_LIVE)
            continue;
        count++;
        if (wh_recording()) {
            wh_emit_thread(thread, phase, full, baseline, &still);
            wh_emit_loops(thread, phase != WH_PHASE_LIVE, baseline);
            wh_emit_calls(thread, phase == WH_PHASE_ENDED, baseline);
        }
        if (phase == WH_PHASE_ENDED)
            wh_thread_free(thread);
        else
            renew(thread);
    }
    wh_emit_still(&still);
    return count + wh_visit_tasks(full);
}

/* Returns the keyframe's size in bytes. */
static uint64_t emit_body(bool full, bool baseline, enum wh_reason reason,
                          enum wh_obstacle obstacle)
{
    wh_settle_open_waits(wh_now());
    wh_settle_file_locks(wh_now(), reason != WH_REASON_PERIODIC);
    struct wh_batch *batch = wh_batch_swap(last.least_rank);
    wh_maps_maintain();
    emit_process(full, baseline, reason != WH_REASON_PERIODIC || obstacle != WH_OBSTACLE_NONE);
    wh_emit_cores(full || reason != WH_REASON_PERIODIC);
    wh_emit_call_cost(full);
    uint32_t threads = visit_threads(full, baseline);
    wh_emit_ended_syscalls(baseline);
    wh_emit_ended_callbacks(baseline);
    wh_emit_file_locks();
    wh_emit_timers(full);
    wh_emit_requests(baseline, wh_budget_evidence());
    wh_emit_shares();
    wh_emit_process_calls(last.has_new_taker);
    if (reason == WH_REASON_PERIODIC)
        wh_emit_family(last.has_new_taker, wh_now());
    if (!baseline) {
        uint32_t most = wh_budget_evidence();
        struct wh_thinning thinning = wh_thin_batch(batch, most + TALLIES_A_THREAD * threads, most);
        last.least_rank = thinning.next_least_rank;
        wh_emit_batch(batch);
        if (thinning.dropped.waits || thinning.dropped.others)
            wh_emit(&(struct wh_event){.type = WH_EVENT_dropped, .dropped = thinning.dropped});
    }
    wh_emit_resources(wh_now());
    emit_notices(full);
    return wh_emit_keyframe_end(
        &(struct wh_keyframe_end_event){last.number++, wh_now(), reason, obstacle});
}

/* What cannot wait for a keyframe that is put off. */
static void tidy(uint64_t now)
{
    wh_queues_collect(now);
    WH_EACH_THREAD (thread)
        if (WH_LOAD(thread->phase) == WH_PHASE_LIVE)
            renew(thread);
    if (wh_maps_need_maintenance())
        wh_maps_maintain();
}

bool wh_keyframe_is_urgent(void)
{
    return wh_threads_ended() > MANY_ENDED_THREADS || wh_batch_is_filling() || wh_sweep_is_due();
}

void wh_keyframe_make_next_full(void)
{
    last.full_due_ns = 0;
    wh_orders_forget();
}

static void make(enum wh_reason reason, enum wh_obstacle obstacle, bool is_asked_for)
{
    if (last.process != wh_process.origin.process) {
        memset(&last, 0, sizeof last);
        last.process = wh_process.origin.process;
    }
    wh_instances_make_room();
    wh_shares_collect();
    uint64_t now = wh_clock_tick();
    bool baseline = !last.takers;
    bool is_due = wh_budget_allows_keyframe(now) || wh_keyframe_is_urgent() || is_asked_for ||
                  reason != WH_REASON_PERIODIC || obstacle != WH_OBSTACLE_NONE;
    bool full = baseline || !last.full_due_ns || (is_due && now >= last.full_due_ns);
    /* Even one that is put off is begun, since only that shows a new session. */
    unsigned takers = wh_emit_keyframe(
        &(struct wh_keyframe_event){WH_FORMAT_VERSION, last.number, now, full, baseline,
                                    last.ran_unrecorded, wh_daemon_lead_ns()});
    bool has_new_taker = last.has_new_taker = takers > last.takers;
    last.takers = takers;
    wh_requests_ask(takers, now);

    if (!takers) {
        last.ran_unrecorded = true;
        wh_clock_set_recording(false);
        wh_queues_collect(now);
        visit_threads(false, false);
        wh_sweep();
        if (wh_maps_need_maintenance())
            wh_maps_maintain();
        return;
    }

    if (baseline)
        wh_clock_set_recording(true);
    if (has_new_taker)
        wh_budget_refill(now);
    if (!is_due && !full && !has_new_taker) {
        tidy(now);
        return;
    }

    if (has_new_taker || (full && wh_epoch % EPOCHS_BETWEEN_ORDERS == 0))
        wh_orders_forget();
    uint64_t bytes = emit_body(full, baseline, reason, obstacle);
    if (full)
        last.full_due_ns = now + wh_budget_full_interval_ns(bytes);
    else if (has_new_taker)
        last.full_due_ns = 0;
    else if (!is_asked_for)
        wh_budget_pay(bytes);
    if (reason == WH_REASON_PERIODIC)
        wh_sweep();
}

void wh_keyframe(enum wh_reason reason, enum wh_obstacle obstacle)
{
    make(reason, obstacle, false);
}

unsigned wh_keyframe_on_request(void)
{
    make(WH_REASON_PERIODIC, WH_OBSTACLE_NONE, true);
    wh_orders_forget(); /* a window may begin here */
    return last.takers;
}

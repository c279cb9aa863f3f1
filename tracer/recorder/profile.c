/* What calls and timers have added since the last keyframe. */
#include "tracer/recorder/emit.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/calls.h"
#include "tracer/state/profile/timers.h"

#include <string.h>

enum {
    ROWS_IN_A_BURST = 1024
};

/* Read before the rows are, so that an open call is never read as longer than it was. */
struct clocks {
    struct wh_moment now;
    uint64_t calls, builtin_calls, python_ns;
    const struct wh_call_row *top; /* NULL if the thread was too busy to read it */
    struct wh_moment top_self;
};

static struct clocks read_clocks(const struct wh_thread *thread, const struct wh_profile *profile,
                                 bool ended)
{
    struct clocks clocks = {.calls = WH_LOAD(profile->calls),
                            .builtin_calls = WH_LOAD(profile->builtin_calls)};
    uint32_t version = WH_LOAD(profile->version);
    clocks.python_ns = WH_LOAD(profile->python_ns);
    clocks.now = wh_moment_of(thread, ended ? thread->end_ns : wh_now());
    if (WH_LOAD(profile->stopped))
        clocks.now = profile->stop;
    const struct wh_call_row *top = WH_LOAD(profile->top);
    if (!top)
        return clocks;
    uint64_t in_python =
        top->builtin ? 0 : wh_since(WH_LOAD(profile->last.held_ns), clocks.now.held_ns);
    clocks.top_self = (struct wh_moment){
        WH_LOAD(top->self_ns) + wh_since(WH_LOAD(profile->last.ns), clocks.now.ns),
        WH_LOAD(top->self_wait_ns) +
            wh_since(WH_LOAD(profile->last.waited_ns), clocks.now.waited_ns),
        WH_LOAD(top->self_python_ns) + in_python,
    };
    if (version % 2 == 0 && version == WH_LOAD(profile->version)) {
        clocks.top = top;
        clocks.python_ns += in_python;
    }
    return clocks;
}

static uint64_t advance(uint64_t *emitted, uint64_t total)
{
    uint64_t added = wh_since(*emitted, total);
    *emitted += added;
    return added;
}

#define ADDED(field, total) .field = advance(&row->emitted.field, total)
#define WATCH(watch, now) wh_stopwatch_read(WH_LOAD(row->watch), now)

static bool emit_row(uint32_t thread, struct wh_call_row *row, const struct clocks *clocks)
{
    bool is_top = row == clocks->top;
    struct wh_call_tally_event event = {
        .thread = thread,
        ADDED(calls, WH_LOAD(row->calls)),
        ADDED(self_ns, is_top ? clocks->top_self.ns : WH_LOAD(row->self_ns)),
        ADDED(self_wait_ns, is_top ? clocks->top_self.waited_ns : WH_LOAD(row->self_wait_ns)),
        ADDED(primitive_calls, WH_LOAD(row->primitive_calls)),
        ADDED(total_ns, WATCH(total, clocks->now.ns)),
        ADDED(total_wait_ns, WATCH(total_wait, clocks->now.waited_ns)),
        ADDED(nested_calls, WATCH(nested, clocks->calls)),
        ADDED(nested_builtin_calls, WATCH(nested_builtin, clocks->builtin_calls)),
        ADDED(pair_primitive_calls, WH_LOAD(row->pair_primitive_calls)),
        ADDED(pair_total_ns, WATCH(pair_total, clocks->now.ns)),
        ADDED(pair_wait_ns, WATCH(pair_wait, clocks->now.waited_ns)),
        ADDED(self_python_ns, is_top ? clocks->top_self.held_ns : WH_LOAD(row->self_python_ns)),
        ADDED(total_python_ns, WATCH(total_python, clocks->python_ns)),
    };
    if (!(event.calls | event.self_ns | event.self_wait_ns | event.primitive_calls |
          event.total_ns | event.total_wait_ns | event.nested_calls | event.nested_builtin_calls |
          event.pair_primitive_calls | event.pair_total_ns | event.pair_wait_ns |
          event.self_python_ns | event.total_python_ns))
        return false;
    event.caller = wh_define_function(row->caller);
    event.function = wh_define_function(row->function);
    wh_emit(&(struct wh_event){.type = WH_EVENT_call_tally, .call_tally = event});
    return true;
}

void wh_emit_calls(const struct wh_thread *thread, bool ended)
{
    const struct wh_profile *profile = WH_LOAD(thread->profile);
    if (!profile)
        return;
    if (ended && profile->in_installer)
        wh_notice(WH_LIMIT_PROFILER_DISPLACED);

    static uint32_t emitted;
    struct clocks clocks = read_clocks(thread, profile, ended);
    for (struct wh_call_row *row = WH_LOAD(profile->rows); row; row = row->next) {
        /* The rows can be more than the ring holds, so its consumer gets a turn. */
        if (emit_row(thread->id, row, &clocks) && ++emitted % ROWS_IN_A_BURST == 0)
            nanosleep(&(struct timespec){.tv_nsec = WH_MILLISECOND}, NULL);
    }
}

void wh_emit_call_cost(bool full)
{
    static uint64_t emitted_readings;
    uint64_t readings = WH_LOAD(wh_pace.readings) + 1; /* the trial is one */
    if (!WH_LOAD(wh_call_cost_is_known) || (!full && readings == emitted_readings))
        return;
    emitted_readings = readings;
    uint64_t mean_ns = (WH_LOAD(wh_pace.later_ns) + wh_pace.trial_ns) / readings;
    struct wh_call_cost_event cost = wh_call_cost;
    uint32_t *parts[] = {&cost.inner_ps, &cost.outer_ps, &cost.builtin_inner_ps,
                         &cost.builtin_outer_ps};
    for (size_t i = 0; wh_pace.trial_ns && i < WH_LENGTH(parts); i++)
        *parts[i] = wh_min(*parts[i] * mean_ns / wh_pace.trial_ns, UINT32_MAX);
    wh_emit(&(struct wh_event){.type = WH_EVENT_call_cost, .call_cost = cost});
}

static void define_timer(struct wh_timer *timer, bool full)
{
    struct wh_timer_event event = timer->definition;
    if (!full && timer->emitted.timer && event.function == timer->emitted.function &&
        event.open == timer->emitted.open)
        return;
    timer->emitted = event;
    wh_define_function(event.function);
    wh_emit(&(struct wh_event){.type = WH_EVENT_timer, .timer = event});
}

static struct wh_timer_tally_event drain(struct wh_timer *timer, uint32_t *buckets,
                                         uint32_t *counts)
{
    WH_GUARD(timer);
    struct wh_durations *sums = &timer->durations;
    uint32_t length = 0;
    for (uint32_t bucket = wh_fine_bucket_of(sums->shortest_ns);
         bucket <= wh_fine_bucket_of(sums->longest_ns); bucket++) {
        if (sums->counts[bucket]) {
            buckets[length] = bucket;
            counts[length++] = (uint32_t)wh_min(sums->counts[bucket], UINT32_MAX);
            sums->counts[bucket] = 0;
        }
    }
    struct wh_timer_tally_event event = {
        .timer = timer->definition.timer,
        .count = sums->count,
        .recursive = sums->recursive,
        .time_ns = sums->total_ns,
        .shortest_ns = sums->shortest_ns,
        .longest_ns = sums->longest_ns,
        .squares_high = (uint64_t)(sums->squares >> 64),
        .squares_low = (uint64_t)sums->squares,
        .gil_held_ns = sums->time_ns[WH_GIL_HELD],
        .gil_wait_ns = sums->time_ns[WH_GIL_WAIT],
        .lock_wait_ns = sums->time_ns[WH_LOCK_WAIT],
        .queue_wait_ns = sums->time_ns[WH_QUEUE_WAIT],
        .sync_wait_ns = sums->time_ns[WH_SYNC_WAIT],
        .nogil_cpu_ns = sums->time_ns[WH_NOGIL_CPU],
        .blocked_ns = sums->time_ns[WH_BLOCKED],
        .buckets = {buckets, length},
        .counts = {counts, length},
    };
    memset(sums, 0, offsetof(struct wh_durations, counts));
    return event;
}

void wh_emit_timers(bool full)
{
    static uint32_t buckets[WH_FINE_BUCKETS], counts[WH_FINE_BUCKETS];
    if (!WH_LOAD(wh_timers.used))
        return;
    WH_POOL_EACH (struct wh_timer, timer, wh_timers) {
        if (!WH_LOAD(timer->definition.timer))
            continue; /* still being made */
        define_timer(timer, full);
        if (WH_LOAD(timer->durations.count))
            wh_emit(&(struct wh_event){.type = WH_EVENT_timer_tally,
                                       .timer_tally = drain(timer, buckets, counts)});
    }
}

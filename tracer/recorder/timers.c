/* What timers have added since the last keyframe. */
#include "tracer/state/profile/timers.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/keyframe.h"

#include <string.h>

static void define_timer(struct wh_live_timer *timer, bool full)
{
    struct wh_timer_event event = timer->definition;
    if (!full && timer->emitted.timer && event.function == timer->emitted.function &&
        event.open == timer->emitted.open)
        return;
    timer->emitted = event;
    wh_define_function(event.function);
    wh_emit(&(struct wh_event){.type = WH_EVENT_timer, .timer = event});
}

static struct wh_timer_tally_event drain(struct wh_live_timer *timer, uint32_t *buckets,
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
    WH_SLAB_EACH (struct wh_live_timer, timer, wh_timers) {
        if (!WH_LOAD(timer->definition.timer))
            continue; /* still being made */
        define_timer(timer, full);
        if (WH_LOAD(timer->durations.count))
            wh_emit(&(struct wh_event){.type = WH_EVENT_timer_tally,
                                       .timer_tally = drain(timer, buckets, counts)});
    }
}

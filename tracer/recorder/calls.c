/* What calls have added since the last keyframe. */
#include "tracer/state/profile/calls.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/gains.h"
#include "tracer/recorder/keyframe.h"
#include "tracer/state/notice.h"

/* Read before the rows are, so that an open call is never read as longer than it was. */
struct clocks {
    struct wh_call_clocks now;
    uint64_t cost_ns;
    const struct wh_call_row *top; /* NULL if the thread was too busy to read it */
    uint64_t top_self_ns, top_wait_ns, top_cost_ns;
};

static struct clocks read_clocks(const struct wh_live_thread *thread,
                                 const struct wh_live_profile *profile, bool ended)
{
    uint32_t version = WH_LOAD(profile->version);
    struct clocks clocks = {.cost_ns = WH_LOAD(profile->cost) >> WH_PRICE_BITS};
    clocks.now = wh_call_clocks_of(thread, ended ? thread->end_ns : wh_now());
    if (WH_LOAD(profile->stopped))
        clocks.now = profile->stop;
    bool in_event = WH_LOAD(profile->in_event);
    const struct wh_call_row *top = WH_LOAD(profile->top);
    struct wh_call_clocks last = {WH_LOAD(profile->last.ns), WH_LOAD(profile->last.waited_ns),
                                  WH_LOAD(profile->last.away_ns)};
    /* If it lost its core in the middle of one, the time since will go to the next function. */
    if (in_event)
        clocks.now = last;
    if (!top)
        return clocks;
    uint64_t drag_ns = wh_drag_on(profile, top, wh_held_between(last, clocks.now)) >> WH_PRICE_BITS;
    clocks.top_self_ns = WH_LOAD(top->self_ns) + wh_since(last.ns, clocks.now.ns);
    clocks.top_wait_ns =
        WH_LOAD(top->self_wait_ns) + wh_since(last.waited_ns, clocks.now.waited_ns);
    clocks.top_cost_ns = WH_LOAD(top->self_cost_ns) + drag_ns;
    if (version % 2 == 0 && version == WH_LOAD(profile->version)) {
        clocks.top = top;
        clocks.cost_ns += drag_ns;
    }
    return clocks;
}

#define ADDED(field, total) .field = wh_total_drain(&row->emitted.field, total)
#define WATCH(watch, now) wh_stopwatch_read(WH_LOAD(row->watch), now)

static struct wh_call_tally_event take_news(struct wh_call_row *row, const struct clocks *clocks)
{
    bool is_top = row == clocks->top;
    return (struct wh_call_tally_event){
        ADDED(calls, WH_LOAD(row->calls)),
        ADDED(self_ns, is_top ? clocks->top_self_ns : WH_LOAD(row->self_ns)),
        ADDED(self_wait_ns, is_top ? clocks->top_wait_ns : WH_LOAD(row->self_wait_ns)),
        ADDED(self_cost_ns, is_top ? clocks->top_cost_ns : WH_LOAD(row->self_cost_ns)),
        ADDED(self_off_core_ns, WH_LOAD(row->self_off_core_ns)),
        ADDED(primitive_calls, WH_LOAD(row->primitive_calls)),
        ADDED(total_ns, WATCH(total, clocks->now.ns)),
        ADDED(total_wait_ns, WATCH(total_wait, clocks->now.waited_ns)),
        ADDED(total_cost_ns, WATCH(total_cost, clocks->cost_ns)),
        ADDED(pair_primitive_calls, WH_LOAD(row->pair_primitive_calls)),
        ADDED(pair_total_ns, WATCH(pair_total, clocks->now.ns)),
        ADDED(pair_wait_ns, WATCH(pair_wait, clocks->now.waited_ns)),
    };
}

static bool is_empty(const struct wh_call_tally_event *news)
{
    return !(news->calls | news->self_ns | news->self_wait_ns | news->self_cost_ns |
             news->self_off_core_ns | news->primitive_calls | news->total_ns | news->total_wait_ns |
             news->total_cost_ns | news->pair_primitive_calls | news->pair_total_ns |
             news->pair_wait_ns);
}

void wh_emit_calls(const struct wh_live_thread *thread, bool ended, bool baseline)
{
    const struct wh_live_profile *profile = WH_LOAD(thread->profile);
    if (!profile)
        return;
    if (ended && profile->in_installer)
        wh_notice(WH_LIMIT_PROFILER_DISPLACED);

    struct clocks clocks = read_clocks(thread, profile, ended);
    struct wh_call_row *row;
    WH_EACH_CALL_ROW (row, profile) {
        struct wh_call_tally_event news = take_news(row, &clocks);
        if (baseline || is_empty(&news))
            continue;
        news.thread = thread->id;
        news.caller = wh_define_function(row->caller);
        news.function = wh_define_function(row->function);
        wh_emit(&(struct wh_event){.type = WH_EVENT_call_tally, .call_tally = news});
    }
}

void wh_emit_call_cost(bool full)
{
    static uint32_t emitted_ps = UINT32_MAX;
    if (!WH_LOAD(wh_trial_is_over))
        return;
    struct wh_call_cost_event cost = wh_prices_summary();
    if (full || cost.outer_ps != emitted_ps)
        wh_emit(&(struct wh_event){.type = WH_EVENT_call_cost, .call_cost = cost});
    emitted_ps = cost.outer_ps;
}

#include "tracer/state/profile/calls.h"

#include "tracer/state/notice.h"
#include "tracer/state/profile/charge.h"

enum {
    MOST_ROWS = 262144
};

uint32_t wh_counting;

static struct wh_slab rows = WH_SLAB(struct wh_call_row, MOST_ROWS);

bool wh_calls_start(void)
{
    return wh_slab_reserve(&rows);
}

void wh_calls_free(struct wh_live_profile *profile)
{
    struct wh_call_row *row, *next;
    cds_hlist_for_each_entry_safe_2 (row, next, &profile->rows, link)
        wh_slab_give(&rows, row);
}

WH_COLD static struct wh_call_row *add_row(struct wh_live_profile *profile,
                                           struct wh_call_row **bucket, uint32_t caller,
                                           uint32_t function, bool builtin)
{
    struct wh_call_row *row = wh_slab_take(&rows);
    if (!row)
        return NULL;
    *row = (struct wh_call_row){.caller = caller,
                                .function = function,
                                .slot = function % WH_MOST_FUNCTIONS,
                                .builtin = builtin,
                                .dragged_share = WH_PRICE_ONE,
                                .next_in_bucket = *bucket};
    *bucket = row;
    cds_hlist_add_head_rcu(&row->link, &profile->rows);
    return row;
}

static inline struct wh_call_row *find_row(struct wh_live_profile *profile, uint32_t function,
                                           bool builtin)
{
    uint32_t caller = profile->top ? profile->top->function : 0;
    uint32_t hash = (caller * 40503 + function) * 0x9e3779b1;
    struct wh_call_row **bucket = &profile->buckets[hash >> (32 - WH_CALL_BUCKET_BITS)];
    for (struct wh_call_row *row = *bucket; row; row = row->next_in_bucket)
        if (row->function == function && row->caller == caller)
            return row;
    return add_row(profile, bucket, caller, function, builtin);
}

static inline void begin(struct wh_live_profile *profile, struct wh_call_row *row)
{
    uint64_t now = profile->last.ns, waited_ns = profile->last.waited_ns;
    WH_STORE(row->calls, row->calls + 1);
    if (!row->running++) {
        WH_STORE(row->pair_primitive_calls, row->pair_primitive_calls + 1);
        wh_stopwatch_start(&row->pair_total, now);
        wh_stopwatch_start(&row->pair_wait, waited_ns);
    }
    if (!profile->running[row->slot]++) {
        WH_STORE(row->primitive_calls, row->primitive_calls + 1);
        wh_stopwatch_start(&row->total, now);
        wh_stopwatch_start(&row->total_wait, waited_ns);
        wh_stopwatch_start(&row->total_cost, profile->cost >> WH_PRICE_BITS);
    }
}

static inline void end(struct wh_live_profile *profile, struct wh_call_row *row)
{
    uint64_t now = profile->last.ns, waited_ns = profile->last.waited_ns;
    if (!--row->running) {
        wh_stopwatch_stop(&row->pair_total, now);
        wh_stopwatch_stop(&row->pair_wait, waited_ns);
    }
    if (!--profile->running[row->slot]) {
        wh_stopwatch_stop(&row->total, now);
        wh_stopwatch_stop(&row->total_wait, waited_ns);
        wh_stopwatch_stop(&row->total_cost, profile->cost >> WH_PRICE_BITS);
    }
}

/* For a call whose return is not seen. */
WH_COLD static void end_at_last_event(struct wh_live_profile *profile)
{
    struct wh_call_row *row = profile->top;
    wh_move_untimed(profile, profile->callers[--profile->depth]);
    end(profile, row);
}

WH_COLD void wh_calls_abandon(struct wh_live_profile *profile)
{
    if (WH_LOAD(profile->stopped) && profile->stop.ns > profile->last.ns)
        wh_charge_in_full(profile, profile->stop, 0);
    while (profile->depth)
        end_at_last_event(profile);
    profile->uncounted_depth = 0;
    profile->next_check_ns = 0;
    WH_STORE(profile->stopped, false);
}

void wh_calls_stop(void)
{
    WH_EACH_THREAD (thread) {
        struct wh_live_profile *profile = WH_LOAD(thread->profile);
        if (profile && !WH_LOAD(profile->stopped)) {
            profile->stop = wh_call_clocks_of(thread, wh_now());
            WH_STORE(profile->stopped, true);
        }
    }
}

static inline struct wh_price price_of(const struct wh_live_profile *profile,
                                       const struct wh_call_row *row, enum wh_call_kind kind)
{
    if (kind == WH_CALL_FUNCTION && row->running)
        kind = WH_CALL_RECURSION;
    else if (kind == WH_CALL_RESUMPTION && profile->top && profile->top->builtin)
        kind = WH_CALL_RESUMPTION_BY_BUILTIN;
    return profile->prices.of[kind];
}

void wh_call_enter(struct wh_live_profile *profile, uint32_t function, enum wh_call_kind kind)
{
    if (WH_UNLIKELY(WH_LOAD(profile->stopped)))
        wh_calls_abandon(profile);
    bool builtin = wh_is_builtin_call(kind);
    bool has_room = function && !profile->uncounted_depth && profile->depth < WH_DEEPEST_CALL;
    struct wh_call_row *row = WH_LIKELY(has_room) ? find_row(profile, function, builtin) : NULL;
    if (WH_UNLIKELY(!row)) {
        profile->uncounted_depth++;
        wh_notice(WH_LIMIT_CALLS);
        return;
    }
    struct wh_price price = price_of(profile, row, kind);
    profile->callers[profile->depth++] = profile->top;
    profile->owed += price.outer;
    WH_STORE(profile->in_event, true);
    wh_move_to(profile, row);
    profile->owed = price.inner;
    begin(profile, row);
    WH_STORE(profile->in_event, false);
}

void wh_call_leave(struct wh_live_profile *profile, bool builtin)
{
    if (WH_UNLIKELY(WH_LOAD(profile->stopped)))
        wh_calls_abandon(profile);
    if (WH_UNLIKELY(profile->uncounted_depth)) {
        profile->uncounted_depth--;
        return;
    }
    /* Some releases of 3.12 report one end of a built-in's call without the other. */
    while (WH_UNLIKELY(!builtin && profile->top && profile->top->builtin))
        end_at_last_event(profile);
    struct wh_call_row *row = profile->top;
    if (WH_LIKELY(row && row->builtin == builtin)) {
        WH_STORE(profile->in_event, true);
        wh_move_to(profile, profile->callers[--profile->depth]);
        end(profile, row);
        WH_STORE(profile->in_event, false);
    }
}

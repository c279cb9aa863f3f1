#include "tracer/state/profile/calls.h"

#include "tracer/state/notice.h"

enum {
    MOST_ROWS = 262144
};

uint32_t wh_counting;
struct wh_call_cost_event wh_call_cost;
bool wh_call_cost_is_known;
struct wh_pace wh_pace;

static struct wh_pool rows = WH_POOL(struct wh_call_row, MOST_ROWS);

bool wh_calls_start(void)
{
    return wh_pool_map(&rows);
}

void wh_calls_free(struct wh_profile *profile)
{
    for (struct wh_call_row *row = profile->rows, *next; row; row = next) {
        next = row->next;
        wh_pool_give(&rows, row);
    }
}

WH_COLD static struct wh_call_row *add_row(struct wh_profile *profile, struct wh_call_row **bucket,
                                           uint32_t caller, uint32_t function, bool builtin)
{
    struct wh_call_row *row = wh_pool_take(&rows);
    if (!row)
        return NULL;
    *row = (struct wh_call_row){.caller = caller,
                                .function = function,
                                .builtin = builtin,
                                .next_in_bucket = *bucket,
                                .next = profile->rows};
    *bucket = row;
    WH_STORE(profile->rows, row);
    return row;
}

static inline struct wh_call_row *find_row(struct wh_profile *profile, uint32_t function,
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

/* Charges the time since the last event to the running function, and makes `next` that. */
static inline void move_to(struct wh_profile *profile, struct wh_call_row *next,
                           struct wh_moment now)
{
    struct wh_call_row *top = profile->top;
    WH_STORE(profile->version, profile->version + 1);
    if (top) {
        WH_STORE(top->self_ns, top->self_ns + wh_since(profile->last.ns, now.ns));
        WH_STORE(top->self_wait_ns,
                 top->self_wait_ns + wh_since(profile->last.waited_ns, now.waited_ns));
        uint64_t in_python = top->builtin ? 0 : wh_since(profile->last.held_ns, now.held_ns);
        WH_STORE(top->self_python_ns, top->self_python_ns + in_python);
        WH_STORE(profile->python_ns, profile->python_ns + in_python);
    }
    WH_STORE(profile->last.held_ns, now.held_ns);
    WH_STORE(profile->last.ns, now.ns);
    WH_STORE(profile->last.waited_ns, now.waited_ns);
    WH_STORE(profile->top, next);
    WH_STORE(profile->version, profile->version + 1);
}

static inline void pop(struct wh_profile *profile, struct wh_moment now)
{
    struct wh_call_row *row = profile->top;
    move_to(profile, profile->callers[--profile->depth], now);
    if (!--row->running) {
        wh_stopwatch_stop(&row->pair_total, now.ns);
        wh_stopwatch_stop(&row->pair_wait, now.waited_ns);
    }
    if (!--profile->running[row->function]) {
        wh_stopwatch_stop(&row->total, now.ns);
        wh_stopwatch_stop(&row->total_wait, now.waited_ns);
        wh_stopwatch_stop(&row->total_python, profile->python_ns);
        wh_stopwatch_stop(&row->nested, profile->calls);
        wh_stopwatch_stop(&row->nested_builtin, profile->builtin_calls);
    }
}

WH_COLD void wh_calls_abandon(struct wh_profile *profile)
{
    struct wh_moment end = profile->last;
    if (WH_LOAD(profile->stopped) && profile->stop.ns > end.ns)
        end = profile->stop;
    while (profile->depth)
        pop(profile, end);
    profile->uncounted_depth = 0;
    WH_STORE(profile->stopped, false);
}

void wh_calls_stop(void)
{
    WH_EACH_THREAD (thread) {
        struct wh_profile *profile = WH_LOAD(thread->profile);
        if (profile && !WH_LOAD(profile->stopped)) {
            profile->stop = wh_moment_of(thread, wh_now());
            WH_STORE(profile->stopped, true);
        }
    }
}

static inline struct wh_moment present(const struct wh_profile *profile)
{
    return wh_moment_of(profile->thread, wh_max(wh_now(), profile->last.ns));
}

void wh_call_enter(struct wh_profile *profile, uint32_t function, bool builtin)
{
    if (WH_UNLIKELY(WH_LOAD(profile->stopped)))
        wh_calls_abandon(profile);
    bool has_room = function && !profile->uncounted_depth && profile->depth < WH_DEEPEST_CALL;
    struct wh_call_row *row = WH_LIKELY(has_room) ? find_row(profile, function, builtin) : NULL;
    if (WH_UNLIKELY(!row)) {
        profile->uncounted_depth++;
        wh_notice(WH_LIMIT_CALLS);
        return;
    }

    struct wh_moment now = present(profile);
    profile->callers[profile->depth++] = profile->top;
    move_to(profile, row, now);
    WH_STORE(profile->calls, profile->calls + 1);
    WH_STORE(profile->builtin_calls, profile->builtin_calls + builtin);
    WH_STORE(row->calls, row->calls + 1);
    if (!row->running++) {
        WH_STORE(row->pair_primitive_calls, row->pair_primitive_calls + 1);
        wh_stopwatch_start(&row->pair_total, now.ns);
        wh_stopwatch_start(&row->pair_wait, now.waited_ns);
    }
    if (!profile->running[function]++) {
        WH_STORE(row->primitive_calls, row->primitive_calls + 1);
        wh_stopwatch_start(&row->total, now.ns);
        wh_stopwatch_start(&row->total_wait, now.waited_ns);
        wh_stopwatch_start(&row->total_python, profile->python_ns);
        wh_stopwatch_start(&row->nested, profile->calls);
        wh_stopwatch_start(&row->nested_builtin, profile->builtin_calls);
    }
}

void wh_call_leave(struct wh_profile *profile, bool builtin)
{
    if (WH_UNLIKELY(WH_LOAD(profile->stopped)))
        wh_calls_abandon(profile);
    if (WH_UNLIKELY(profile->uncounted_depth)) {
        profile->uncounted_depth--;
        return;
    }
    /* Some releases of 3.12 report one end of a built-in's call without the other. */
    struct wh_moment now = present(profile);
    while (WH_UNLIKELY(!builtin && profile->top && profile->top->builtin))
        pop(profile, now);
    if (WH_LIKELY(profile->top && profile->top->builtin == builtin))
        pop(profile, now);
}

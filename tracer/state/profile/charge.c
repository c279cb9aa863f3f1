#include "tracer/state/profile/charge.h"

/* How often a thread that makes calls asks whether it has lost its core. */
static const uint64_t CHECK_EVERY_NS = WH_MILLISECOND;

static inline void step_version(struct wh_live_profile *profile)
{
    WH_STORE(profile->version, profile->version + 1);
}

/* Charges the time since the last event to the running function. */
static inline void charge(struct wh_live_profile *profile, uint64_t now, uint64_t held_ns)
{
    struct wh_call_row *top = profile->top;
    if (WH_LIKELY(top)) {
        uint64_t before = profile->cost;
        uint64_t cost = before + profile->owed + wh_drag_on(profile, top, held_ns);
        WH_STORE(top->self_ns, top->self_ns + (now - profile->last.ns));
        WH_STORE(top->self_cost_ns,
                 top->self_cost_ns + (cost >> WH_PRICE_BITS) - (before >> WH_PRICE_BITS));
        WH_STORE(profile->cost, cost);
    }
    profile->owed = 0;
    WH_STORE(profile->last.ns, now);
}

void wh_charge_in_full(struct wh_live_profile *profile, struct wh_call_clocks now,
                       uint64_t off_core_ns)
{
    struct wh_call_row *top = profile->top;
    step_version(profile);
    if (top) {
        WH_STORE(top->self_wait_ns,
                 top->self_wait_ns + wh_since(profile->last.waited_ns, now.waited_ns));
        WH_STORE(top->self_off_core_ns, top->self_off_core_ns + off_core_ns);
    }
    profile->owed += off_core_ns << WH_PRICE_BITS;
    charge(profile, now.ns, wh_since(off_core_ns, wh_held_between(profile->last, now)));
    WH_STORE(profile->last.waited_ns, now.waited_ns);
    WH_STORE(profile->last.away_ns, now.away_ns);
    step_version(profile);
}

WH_OUT_OF_LINE static void catch_up(struct wh_live_profile *profile, uint64_t now)
{
    const struct wh_live_thread *thread = profile->thread;
    /* A signal's handler can make calls within a wait. */
    bool is_waiting = thread->state >= WH_GIL_WAIT && thread->state <= WH_SYNC_WAIT;
    profile->state_since_ns = is_waiting ? UINT64_MAX : thread->state_since_ns;
    uint64_t off_core_ns = 0;
    if (now >= profile->next_check_ns) {
        profile->next_check_ns = now + CHECK_EVERY_NS;
        if (wh_recording() && !profile->is_trial)
            off_core_ns = wh_time_off_core(&profile->core_mark, now);
        else
            profile->core_mark = (struct wh_core_mark){0};
    }
    /* With no call open, it may have lost its core long before counting began. */
    wh_charge_in_full(profile, wh_call_clocks_of(thread, now), profile->top ? off_core_ns : 0);
}

void wh_move_to(struct wh_live_profile *profile, struct wh_call_row *next)
{
    uint64_t now = WH_LIKELY(wh_recording()) || profile->is_trial ? wh_exact_now() : wh_now();
    now = wh_max(now, profile->last.ns);
    if (WH_UNLIKELY(now >= profile->next_check_ns ||
                    profile->state_since_ns != profile->thread->state_since_ns))
        catch_up(profile, now);
    step_version(profile);
    charge(profile, now, now - profile->last.ns);
    WH_STORE(profile->top, next);
    step_version(profile);
}

void wh_move_untimed(struct wh_live_profile *profile, struct wh_call_row *next)
{
    step_version(profile);
    WH_STORE(profile->top, next);
    step_version(profile);
}

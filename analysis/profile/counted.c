/* Turns counted calls into a flat profile, and takes the cost of counting out of its times. */
#include "analysis/model/each.h"
#include "analysis/profile/profile.h"

static void add_time(struct wh_time *time, uint64_t time_ns, uint64_t wait_ns, bool with_waits)
{
    time->ns += with_waits ? time_ns : wh_minus(time_ns, wait_ns);
    time->wait_ns += with_waits ? MIN(time_ns, wait_ns) : 0;
}

static void add_calls(struct wh_profile *profile, const struct wh_calls *calls, bool with_waits)
{
    struct wh_row *row = wh_profile_row(profile, calls->function, calls->function->first_line);
    row->calls += calls->calls;
    row->primitive_calls += calls->primitive_calls;
    add_time(&row->self, calls->self_ns, calls->self_wait_ns, with_waits);
    add_time(&row->cumulative, calls->total_ns, calls->total_wait_ns, with_waits);
    row->self.cost_ns += calls->self_cost_ns;
    row->cumulative.cost_ns += calls->total_cost_ns;
    if (!calls->caller)
        return;

    struct wh_row *above = wh_profile_row(profile, calls->caller, calls->caller->first_line);
    above->self.cost_ns += calls->outer_cost_ns;
    struct wh_caller *caller = wh_profile_caller(profile, row, above);
    caller->calls += calls->calls;
    caller->primitive_calls += calls->pair_primitive_calls;
    caller->self_ns += wh_minus(calls->self_ns, with_waits ? 0 : calls->self_wait_ns);
    caller->cumulative_ns += wh_minus(calls->pair_total_ns, with_waits ? 0 : calls->pair_wait_ns);
}

void wh_profile_add_calls(struct wh_profile *profile, const struct wh_thread_stacks *thread,
                          bool with_waits)
{
    WH_EACH (struct wh_calls, calls, thread->calls)
        add_calls(profile, calls, with_waits);
}

/* The cost comes out of the time that the thread ran, never out of a wait. */
static void correct(struct wh_time *time)
{
    time->corrected_ns = MAX(wh_minus(time->ns, time->cost_ns), time->wait_ns);
}

void wh_profile_correct(struct wh_profile *profile)
{
    WH_EACH (struct wh_row, row, profile->rows) {
        correct(&row->self);
        correct(&row->cumulative);
        row->cumulative.corrected_ns =
            MIN(MAX(row->cumulative.corrected_ns, row->self.corrected_ns), row->cumulative.ns);
    }
}

/* Turns counted calls into a flat profile, and takes the cost of counting out of its times. */
#include "analysis/model/each.h"
#include "analysis/profile/profile.h"

static uint64_t less(uint64_t time_ns, uint64_t part_ns)
{
    return time_ns - MIN(time_ns, part_ns);
}

static void add_time(struct wh_time *time, uint64_t time_ns, uint64_t wait_ns, bool with_waits)
{
    time->ns += with_waits ? time_ns : less(time_ns, wait_ns);
    time->wait_ns += with_waits ? MIN(time_ns, wait_ns) : 0;
}

/* A Python function loses the drag's share of all its time, so only the rest of a cost is left. */
static double within(const struct wh_counting *counting, bool builtin, double cost_ns)
{
    return builtin ? cost_ns : cost_ns * (1 - counting->drag);
}

static double cost_of(const struct wh_counting *counting, bool builtin, uint64_t calls)
{
    struct wh_call_cost cost = builtin ? counting->builtin : counting->python;
    return (double)calls *
           (within(counting, builtin, cost.inner_ns) + within(counting, false, cost.outer_ns));
}

/* Time off the core while it runs Python stretches all that a thread does, counting included. */
static struct wh_counting as_felt_by(const struct wh_thread *thread)
{
    bool has_gil = thread->process->gils;
    uint64_t ran_ns = less(thread->cpu_ns, has_gil ? thread->time_ns[WH_NOGIL_CPU] : 0);
    uint64_t off_ns =
        has_gil ? less(thread->time_ns[WH_GIL_HELD], ran_ns) : thread->time_ns[WH_BLOCKED];
    uint64_t lost_ns = MIN(off_ns, thread->core_wait_ns);
    double stretch = ran_ns ? 1 + (double)lost_ns / (double)ran_ns : 1;
    struct wh_counting counting = thread->process->counting;
    counting.python.inner_ns *= stretch;
    counting.python.outer_ns *= stretch;
    counting.builtin.inner_ns *= stretch;
    counting.builtin.outer_ns *= stretch;
    return counting;
}

static void add_calls(struct wh_profile *profile, const struct wh_calls *calls, bool with_waits)
{
    const struct wh_counting felt = as_felt_by(calls->thread);
    const struct wh_counting *counting = &felt;
    struct wh_call_cost cost = wh_cost_of(counting, calls->function);
    struct wh_row *row = wh_profile_row(profile, calls->function, calls->function->first_line);
    row->calls += calls->calls;
    row->primitive_calls += calls->primitive_calls;
    add_time(&row->self, calls->self_ns, calls->self_wait_ns, with_waits);
    add_time(&row->cumulative, calls->total_ns, calls->total_wait_ns, with_waits);
    double inner_ns = within(counting, wh_is_builtin(calls->function), cost.inner_ns);
    row->self.cost_ns +=
        (double)calls->calls * inner_ns + (double)calls->self_python_ns * counting->drag;
    row->cumulative.cost_ns +=
        (double)calls->primitive_calls * inner_ns +
        (double)calls->total_python_ns * counting->drag +
        cost_of(counting, false, less(calls->nested_calls, calls->nested_builtin_calls)) +
        cost_of(counting, true, calls->nested_builtin_calls);
    if (!calls->caller)
        return;

    struct wh_row *above = wh_profile_row(profile, calls->caller, calls->caller->first_line);
    above->self.cost_ns +=
        (double)calls->calls * within(counting, wh_is_builtin(calls->caller), cost.outer_ns);
    struct wh_caller *caller = wh_profile_caller(profile, row, above);
    caller->calls += calls->calls;
    caller->primitive_calls += calls->pair_primitive_calls;
    caller->self_ns += less(calls->self_ns, with_waits ? 0 : calls->self_wait_ns);
    caller->cumulative_ns += less(calls->pair_total_ns, with_waits ? 0 : calls->pair_wait_ns);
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
    time->corrected_ns = MAX(less(time->ns, (uint64_t)MIN(time->cost_ns, 1e18)), time->wait_ns);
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

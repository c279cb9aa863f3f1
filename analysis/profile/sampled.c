/* Turns sampled stacks into a flat profile. */
#include "analysis/model/each.h"
#include "analysis/profile/profile.h"

static void add_time(struct wh_time *time, const struct wh_weight *weight)
{
    time->ns += weight->time_ns;
    time->samples += weight->samples;
    time->state_ns[weight->state] += weight->time_ns;
}

static void add_to_row(struct wh_row *row, const struct wh_weight *weight, bool is_innermost)
{
    if (is_innermost)
        add_time(&row->self, weight);
    if (row->last_weight == weight)
        return;
    row->last_weight = weight;
    add_time(&row->cumulative, weight);
    row->calls = row->primitive_calls = row->cumulative.samples;
}

static void add_to_caller(struct wh_caller *caller, const struct wh_weight *weight,
                          bool is_innermost)
{
    if (is_innermost)
        caller->self_ns += weight->time_ns;
    if (caller->last_weight == weight)
        return;
    caller->last_weight = weight;
    caller->cumulative_ns += weight->time_ns;
    caller->calls += weight->samples;
    caller->primitive_calls += weight->samples;
}

void wh_profile_add_samples(struct wh_profile *profile, const struct wh_thread_stacks *thread,
                            bool by_line)
{
    WH_EACH_IN (struct wh_weight, weight, thread->weights) {
        struct wh_row *callee = NULL;
        for (const struct wh_stack *frame = weight->stack; frame; frame = frame->caller) {
            struct wh_row *row =
                wh_profile_row(profile, frame->function, wh_line_of(frame, by_line));
            add_to_row(row, weight, !callee);
            if (callee)
                add_to_caller(wh_profile_caller(profile, callee, row), weight,
                              frame == weight->stack->caller);
            callee = row;
        }
    }
}

#include "analysis/findings/native.h"

#include "analysis/findings/parties.h"
#include "analysis/findings/phrases.h"
#include "analysis/model/native.h"

static const unsigned RUNNING = WH_BIT(WH_GIL_HELD) | WH_BIT(WH_NOGIL_CPU);

static const struct wh_stack *native_stack_of(const struct wh_actor *actor,
                                              const struct wh_stack *stack, unsigned states)
{
    struct wh_native_place place = wh_native_place_of(actor, stack, states);
    /* That a sleep or a Python lock ends in libc is no news. */
    return place.was_running || wh_is_in_library(place.stack) ? place.stack : NULL;
}

/* Of the first culprit, or of another at its line. */
static void tell_culprit(struct wh_finding *finding)
{
    WH_EACH_IN (const struct wh_party, culprit, finding->culprits.list) {
        const struct wh_stack *line = wh_stack_user_frame(culprit->stack);
        if (!culprit->native_stack ||
            !wh_same_line(wh_party_at(&finding->culprits, 0)->stack, line))
            continue;
        g_autofree char *function = wh_native_describe(culprit->native_stack);
        g_autofree char *place = wh_frame_place(line);
        if (line)
            wh_append(&finding->summary, " At %s, %s was mostly in %s.", place,
                      culprit->actor->name, function);
        else
            wh_append(&finding->summary, " %s was mostly in %s.", culprit->actor->name, function);
        return;
    }
}

void wh_tell_native(struct wh_finding *finding)
{
    bool of_gil = finding->resource && wh_is_gil(finding->resource);
    unsigned holding = of_gil ? WH_BIT(WH_GIL_HELD) : ~WH_BIT(WH_GIL_WAIT);
    unsigned waiting = of_gil ? WH_BIT(WH_GIL_WAIT) : ~(RUNNING | WH_BIT(WH_GIL_WAIT));
    WH_EACH_IN (struct wh_party, culprit, finding->culprits.list)
        culprit->native_stack = native_stack_of(culprit->actor, culprit->stack, holding);
    WH_EACH_IN (struct wh_party, victim, finding->victims.list)
        victim->native_stack = native_stack_of(victim->actor, victim->stack, waiting);
    WH_EACH_IN (struct wh_edge, edge, finding->edges)
        if (edge->want_stack)
            edge->native_stack = native_stack_of(edge->actor, edge->want_stack, ~RUNNING);
    if (finding->activity == WH_DOING_COMPUTE)
        tell_culprit(finding);
}

void wh_say_native_is_missing(struct wh_recording *recording, const GPtrArray *findings)
{
    static const char *const reasons[] = {
        [WH_NATIVE_REFUSED] = "of running threads are unknown, since the kernel refused "
                              "perf_event_open or its buffer. It needs "
                              "kernel.perf_event_paranoid at 2 or less, or CAP_PERFMON",
        [WH_NATIVE_FILTERED] = "of running threads are unknown, since whoheld does not risk "
                               "perf_event_open under a seccomp filter",
        [WH_NATIVE_UNSUPPORTED] = "are unknown, since whoheld unwinds them only on x86-64",
    };
    uint64_t reason = 0, count = 0;
    WH_EACH (const struct wh_process, process, recording->processes) {
        uint64_t its = process->missed[WH_LIMIT_NO_NATIVE];
        count += its != 0;
        reason = its && its < G_N_ELEMENTS(reasons) ? its : reason;
    }
    bool are_wanted = recording->options.native;
    WH_EACH (const struct wh_finding, finding, findings)
        are_wanted |= finding->activity == WH_DOING_COMPUTE;
    if (reason && are_wanted)
        wh_notice_add(recording, (struct wh_notice){.kind = "no_native", .count = count},
                      "The C frames %s. Nothing else is affected.", reasons[reason]);
}

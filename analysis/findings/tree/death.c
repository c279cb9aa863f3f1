#include "analysis/findings/tree/death.h"

#include <signal.h>

/* A recorder that lives is heard from five times in this, even where keyframes are put off. */
static const uint64_t SILENCE_NS = 1000 * WH_MS;

const struct wh_process *wh_parent_of(const struct wh_process *process)
{
    const struct wh_process *parent = NULL;
    WH_EACH (const struct wh_process, other, process->recording->processes)
        if (other != process && other->pid == process->parent_pid && other->host == process->host &&
            (!parent || other->start_ns <= process->start_ns))
            parent = other;
    return parent;
}

const struct wh_actor *wh_main_actor(const struct wh_process *process)
{
    WH_EACH (const struct wh_thread, thread, process->threads)
        if (wh_is_main(&thread->actor))
            return &thread->actor;
    return NULL;
}

static bool pauses_or_resumes(uint32_t signal)
{
    return signal >= SIGCHLD && signal <= SIGURG;
}

static const struct wh_process_call *find_blow(const struct wh_process *process)
{
    const struct wh_process_call *blow = NULL;
    WH_EACH (const struct wh_process, sender, process->recording->processes) {
        if (sender->host != process->host)
            continue;
        WH_EACH_IN (const struct wh_process_call, call, sender->process_calls)
            if (call->target == process->pid && call->signal && !pauses_or_resumes(call->signal) &&
                call->at_ns + WH_SPIKE_NS >= process->heard_ns &&
                call->at_ns < process->heard_ns + SILENCE_NS &&
                (!blow || call->at_ns < blow->at_ns))
                blow = call;
    }
    return blow;
}

/* What its parent last saw of it since it was heard from; WH_FELL_SILENT for nothing. */
static enum wh_fate ask_parent(const struct wh_process *process)
{
    const struct wh_process *parent = wh_parent_of(process);
    const struct wh_survey *survey = parent ? wh_final_moment(parent)->survey : NULL;
    if (!survey || survey->at_ns <= process->heard_ns)
        return WH_FELL_SILENT;
    const struct wh_relative *relative = wh_relative_of(survey, process->pid);
    if (relative)
        return relative->seen.dead ? WH_DIED : relative->seen.stopped ? WH_LIVES : WH_FELL_SILENT;
    return !survey->is_cut && survey->listed_ns > process->start_ns ? WH_DIED : WH_FELL_SILENT;
}

struct wh_death wh_death_of(const struct wh_process *process)
{
    if (process->ending == WH_ENDING_EXIT)
        return (struct wh_death){.fate = WH_EXITED};
    if (process->ending == WH_ENDING_EXEC || process->obstacle)
        return (struct wh_death){.fate = WH_LIVES};
    struct wh_death death = {ask_parent(process), find_blow(process)};
    bool is_silent = process->heard_ns + SILENCE_NS < process->recording->duration_ns;
    if (death.blow && (death.blow->signal == SIGKILL || (is_silent && death.fate != WH_LIVES)))
        death.fate = WH_DIED;
    else if (death.fate == WH_FELL_SILENT && !is_silent)
        death.fate = WH_LIVES;
    return death;
}

const char *wh_fate_in_words(enum wh_fate fate)
{
    return fate == WH_EXITED ? "has ended" : fate == WH_DIED ? "is dead" : "is dead or stopped";
}

void wh_tell_of_blow(struct wh_finding *finding, const struct wh_process_call *blow)
{
    if (!blow)
        return;
    const char *name = sigabbrev_np((int)blow->signal);
    struct wh_party sender = {blow->actor, finding->cost_ns, .stack = blow->stack};
    struct wh_edge edge = {sender.actor, .hold_stack = sender.stack,
                           .hold_words = name ? g_strdup_printf("sent it SIG%s", name)
                                              : g_strdup_printf("sent it signal %u", blow->signal)};
    g_autofree char *place = wh_stack_place(blow->stack);
    wh_append(&finding->summary, " %s %s at %s.", sender.actor->name, edge.hold_words, place);
    g_array_append_val(finding->culprits.list, sender);
    g_array_append_val(finding->edges, edge);
}

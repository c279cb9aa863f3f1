#include "analysis/findings/tree/death.h"

#include "analysis/findings/edges.h"

#include <signal.h>

/* A process that lives writes to the trace five times in this, however busy it is. */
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

/* These only pause or resume a process, or are ignored by default. */
static bool is_harmless(uint32_t signal)
{
    return signal >= SIGCHLD && signal <= SIGURG;
}

static const struct wh_process_call *find_kill(const struct wh_process *process)
{
    const struct wh_process_call *kill_call = NULL;
    WH_EACH (const struct wh_process, sender, process->recording->processes) {
        if (sender->host != process->host)
            continue;
        WH_EACH_IN (const struct wh_process_call, call, sender->process_calls)
            if (call->target == process->pid && call->signal && !is_harmless(call->signal) &&
                call->at_ns + WH_SPIKE_NS >= process->heard_ns &&
                call->at_ns < process->heard_ns + SILENCE_NS &&
                (!kill_call || call->at_ns < kill_call->at_ns))
                kill_call = call;
    }
    return kill_call;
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
    struct wh_death death = {ask_parent(process), find_kill(process)};
    bool is_silent = process->heard_ns + SILENCE_NS < process->recording->duration_ns;
    if (death.kill_call &&
        (death.kill_call->signal == SIGKILL || (is_silent && death.fate != WH_LIVES)))
        death.fate = WH_DIED;
    else if (death.fate == WH_FELL_SILENT && !is_silent)
        death.fate = WH_LIVES;
    return death;
}

const char *wh_fate_in_words(enum wh_fate fate)
{
    return fate == WH_EXITED ? "has ended" : fate == WH_DIED ? "is dead" : "is dead or stopped";
}

void wh_blame_killer(struct wh_finding *finding, const struct wh_process_call *kill_call)
{
    if (!kill_call)
        return;
    const char *name = sigabbrev_np((int)kill_call->signal);
    struct wh_edge edge = {kill_call->actor, .hold_stack = kill_call->stack,
                           .hold_words =
                               name ? g_strdup_printf("sent it SIG%s", name)
                                    : g_strdup_printf("sent it signal %u", kill_call->signal)};
    g_autofree char *place = wh_stack_place(kill_call->stack);
    wh_append(&finding->summary, " %s %s at %s.", kill_call->actor->name, edge.hold_words, place);
    wh_add_edge(finding, edge, finding->cost_ns);
}

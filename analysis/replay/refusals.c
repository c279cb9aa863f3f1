#include "analysis/replay/refusals.h"

#include "analysis/findings/findings.h"
#include "analysis/model/words.h"
#include "analysis/replay/limit.h"

void wh_refuse(struct wh_replay_refusal *refusal, const char *kind, const char *format, ...)
{
    if (refusal->kind)
        return;
    va_list arguments;
    va_start(arguments, format);
    *refusal = (struct wh_replay_refusal){kind, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

/* A listener that nobody calls, such as one for metrics, paces nothing. */
static void check_for_clients(const struct wh_process *process, struct wh_replay_refusal *refusal)
{
    WH_EACH (const struct wh_loop, loop, process->loops)
        if (loop->listens)
            wh_refuse(
                refusal, "paced",
                "The load is paced from outside: the event loop of %s serves clients. They "
                "decide how long the run takes, and the trace does not say what they would do.",
                loop->thread->name);
    WH_EACH_IN (const struct wh_syscall_tally, tally, process->syscall_tallies) {
        const struct wh_thread *thread = tally->actor->thread;
        bool is_used = thread->cpu_ns > (thread->end_ns - thread->start_ns) / 200;
        if (tally->syscall->subject != WH_ON_INBOUND &&
            !(tally->syscall->subject == WH_ON_LISTENER && is_used))
            continue;
        g_autofree char *place = wh_frame_place(wh_stack_user_frame(tally->stack));
        wh_refuse(refusal, "paced",
                  "The load is paced from outside: %s waited for clients at %s. They decide how "
                  "long the run takes, and the trace does not say what they would do.",
                  tally->actor->name, place);
        return;
    }
}

void wh_check_recording(const struct wh_recording *recording, const GPtrArray *findings,
                        const struct wh_process *process, struct wh_replay_refusal *refusal)
{
    if (recording->estimated)
        wh_refuse(refusal, "thin",
                  "The trace was sampled from outside, and a replay needs exact counts. Record "
                  "with 'whoheld run'.");
    if (!process) {
        wh_refuse(refusal, "processes",
                  "No one process lasts through the recording, and a replay covers only one.");
        return;
    }
    if (findings->len && wh_is_hang(((const struct wh_finding *)findings->pdata[0])->kind))
        wh_refuse(refusal, "unfinished",
                  "The program hung, so its length says nothing of its work.");
    check_for_clients(process, refusal);
    if (process->ending == WH_ENDING_UNSEEN || recording->options.window.given)
        wh_refuse(refusal, "unfinished",
                  "The program did not run to an end in the recording, so the recording's length "
                  "is not its own. Record a run that does a fixed amount of work and exits.");
    if (recording->partial || process->obstacle || process->lacks_laps)
        wh_refuse(refusal, "thin", "The trace is too thin to replay: %s.",
                  process->lacks_laps ? "it has too many threads and locks to follow over time"
                                      : "parts of it are missing");
    if (process->load.stopped_ns > recording->duration_ns / 20)
        wh_refuse(refusal, "paced", "The process was stopped from outside for %s.",
                  wh_duration(process->load.stopped_ns).text);
    if (process->gils > 1)
        wh_refuse(refusal, "processes", "The process has %u GILs, and a replay has only one.",
                  process->gils);
    uint64_t others_ns = 0;
    WH_EACH (const struct wh_process, other, recording->processes)
        if (other != process && other->end_ns > process->start_ns)
            others_ns += other->cpu_ns;
    if (others_ns > recording->duration_ns / 5)
        wh_refuse(refusal, "processes",
                  "Other processes computed for %s, and a replay covers only one.",
                  wh_duration(others_ns).text);
}

static bool has_workers_or_loans(const struct wh_script *script, const struct wh_resource *pool)
{
    WH_EACH_IN (const struct wh_channel, channel, script->channels)
        if (channel->resource == pool && channel->workers)
            return true;
    WH_EACH_IN (const struct wh_gate, gate, script->gates)
        if (gate->resource == pool)
            return true;
    return false;
}

static void check_process(const struct wh_script *script, const struct wh_resource *resource,
                          struct wh_replay_refusal *refusal)
{
    if (resource->process != script->process || wh_has(resource, WH_CROSSES_PROCESSES))
        wh_refuse(refusal, "processes",
                  "%s is, or can be, used by another process, and a replay covers only one.",
                  resource->label);
    WH_EACH (const struct wh_usage, usage, resource->usages)
        if (usage->actor != &usage->actor->thread->actor)
            wh_refuse(refusal, "tasks", "Tasks use %s, and a replay covers only threads.",
                      resource->label);
}

void wh_check_change(const struct wh_script *script, const struct wh_change_set *change,
                     struct wh_replay_refusal *refusal)
{
    WH_EACH (const struct wh_resource, lock, change->unlocked)
        check_process(script, lock, refusal);
    WH_EACH_IN (const struct wh_resizing, resizing, change->resizings) {
        check_process(script, resizing->pool, refusal);
        if (!has_workers_or_loans(script, resizing->pool))
            wh_refuse(refusal, "no_workers",
                      "%s has no workers or loans that a replay could add or take away: those who "
                      "take from it have other work too.",
                      resizing->pool->label);
    }
    bool is_sampled = !change->speed_ups->len;
    WH_EACH (const struct wh_tally, sample, script->process->samples)
        is_sampled |= wh_cut_at(change, sample->stack) > 0;
    if (!is_sampled)
        wh_refuse(refusal, "processes",
                  "That line ran in another process, and a replay covers only one.");
}

bool wh_is_with_outside(const struct wh_syscall *call)
{
    return call->subject != WH_ON_NOTHING && call->subject != WH_ON_FILE &&
           call->subject != WH_ON_OUTBOUND &&
           (call->subject != WH_ON_SOCKET || call->action == WH_TO_POLL);
}

void wh_check_path(const struct wh_script *script, const GArray *path,
                   struct wh_replay_refusal *refusal)
{
    const struct wh_process *process = script->process;
    WH_EACH (const struct wh_loop, loop, process->loops)
        if (loop->listening_ns > (process->end_ns - process->start_ns) / 10)
            wh_refuse(refusal, "tasks",
                      "The event loop of %s waited for %s on behalf of its tasks, and a replay "
                      "covers only threads.",
                      loop->thread->name, wh_duration(loop->listening_ns).text);
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_syscall_tally, tally, process->syscall_tallies)
        if (tally->stack && wh_is_with_outside(tally->syscall))
            g_hash_table_insert(calls, (void *)tally->stack, (void *)tally->syscall);
    g_autoptr(wh_change_set) none = wh_change_new();
    g_autoptr(GArray) haunts = wh_haunts_on(script, none, path);
    const struct wh_haunt *longest = NULL;
    double outside_ns = 0;
    WH_EACH_IN (const struct wh_haunt, haunt, haunts) {
        if (haunt->effort == WH_RESTING && g_hash_table_contains(calls, haunt->stack)) {
            outside_ns += haunt->time_ns;
            longest = longest ?: haunt;
        }
    }
    double share = outside_ns / (double)MAX(process->end_ns - process->start_ns, 1);
    if (!longest || share < 1.0 / 3)
        return;
    g_autofree char *place = wh_frame_place(wh_stack_user_frame(longest->stack));
    wh_refuse(
        refusal, "paced",
        "The run is paced from outside: for %s of it, it was %s, as at %s. The trace does not "
        "say when that would end.",
        wh_percent(MIN(share, 1)).text,
        ((const struct wh_syscall *)g_hash_table_lookup(calls, longest->stack))->words, place);
}

static bool feeds_others(const struct wh_script *script, const struct wh_script_part *part,
                         struct wh_period period)
{
    uint64_t margin_ns = wh_length(period) / 4;
    for (uint32_t i = part->steps.first; i < part->steps.end; i++) {
        const struct wh_step *step = WH_AT(script->steps, wh_step, i);
        if (step->type == WH_STEP_PUT && step->at_ns > period.from_ns + margin_ns &&
            step->at_ns < period.to_ns - margin_ns)
            return true;
    }
    return false;
}

/* The main thread only sleeps until another stops: it times that one, or polls. */
void wh_check_for_clock(const struct wh_script *script, const GArray *path,
                        struct wh_replay_refusal *refusal)
{
    const struct wh_script_part *main = WH_AT(script->parts, wh_script_part, script->main_part);
    uint64_t resting_ns = 0, awake_ns = 0;
    WH_EACH_IN (const struct wh_leg, leg, path) {
        if (leg->type != WH_LEG_STEP || leg->thread != main->thread ||
            leg->step->type == WH_STEP_UNFOLLOWED ||
            leg->step->time_ns[WH_RESTING] < leg->step->time_ns[WH_WITH_GIL])
            continue;
        resting_ns += (uint64_t)leg->step->time_ns[WH_RESTING];
        awake_ns = MAX(awake_ns, leg->step->at_ns + (uint64_t)leg->step->time_ns[WH_RESTING]);
    }
    if (resting_ns < (script->process->end_ns - script->process->start_ns) / 4)
        return;
    WH_EACH_IN (const struct wh_script_part, part, script->parts) {
        struct wh_period life = WH_LIFE_OF(part->thread);
        uint64_t life_ns = wh_length(life);
        if (part == main || resting_ns < life_ns / 4 * 3 || life_ns < resting_ns / 2 ||
            life.to_ns + life_ns / 8 < awake_ns || feeds_others(script, main, life))
            continue;
        wh_refuse(refusal, "paced",
                  "The run seems to be paced by a clock: %s slept or was blocked for %s, and %s "
                  "went on until then. If the one times or polls the other, a change shows in the "
                  "work done. Record a fixed amount of work, and join the threads.",
                  main->thread->name, wh_duration(resting_ns).text, part->thread->name);
        return;
    }
}

/*
 * The script is first played as it is. If that takes as long as the recording did, the model fits,
 * and it is played with the change: once as is likeliest, and then for the best and the worst.
 */
#include "analysis/replay/prediction.h"

#include "analysis/model/shortage.h"
#include "analysis/model/words.h"
#include "analysis/replay/limit.h"

#include <math.h>

/* Shares of a length. */
static const double WORST_FIT = 0.2, GOOD_FIT = 0.02;
static const double MOST_UNFOLLOWED = 0.3;
static const double LEAST_GAIN = 0.05;
/* By which two runs of one program differ, the more so the more they compute. */
static const double SCATTER = 0.025, CPU_SCATTER = 0.05;
static const double EDGES_NS = 4e6;

static const double WAITING_NS = 10e3;
/* Threads that were ready for less than this times their CPU time had no rivals to speak of. */
static const double LEAST_STRETCH = 1.1;
static const double WORST_CROWDING = 1.15;

struct wh_replay {
    const struct wh_recording *recording;
    struct wh_script *script;
    struct wh_replay_refusal refusal;
    struct wh_conditions conditions;
    double recorded_ns;
    struct wh_playback unchanged;
    GArray *path;
};

static double cores_of(const struct wh_process *process)
{
    double cpus = MAX(wh_cpus_of(process), 1);
    return process->load.quota_millicores ? MIN(cpus, process->load.quota_millicores / 1000.0)
                                          : cpus;
}

static double misfit_of(const struct wh_replay *replay, struct wh_playback playback)
{
    return fabs(playback.length_ns - replay->recorded_ns) / replay->recorded_ns;
}

static void try_conditions(struct wh_replay *replay, const struct wh_change_set *none,
                           struct wh_conditions conditions)
{
    if (misfit_of(replay, replay->unchanged) <= GOOD_FIT)
        return;
    struct wh_playback playback = wh_play(replay->script, none, &conditions, NULL);
    if (misfit_of(replay, playback) < misfit_of(replay, replay->unchanged) - GOOD_FIT / 4) {
        replay->conditions = conditions;
        replay->unchanged = playback;
    }
}

/* The rivals are at most as many as explain why the work lacked cores more than it would alone. */
static void fit(struct wh_replay *replay)
{
    const struct wh_process *process = replay->script->process;
    g_autoptr(wh_change_set) none = wh_change_new();
    replay->conditions = (struct wh_conditions){
        cores_of(process), .waking_ns = replay->script->waking_ns, 0, 1, 1, 1};
    replay->unchanged = wh_play(replay->script, none, &replay->conditions, NULL);

    struct wh_conditions alone = replay->conditions, other = alone;
    double stretch = 1 + replay->script->core_wait_ns / (double)(process->cpu_ns + 1);
    double rivals = stretch * alone.cores - replay->unchanged.crowd;
    bool was_busy =
        wh_minus(process->load.busy_ns, process->load.cpu_ns) >= process->load.time_ns / 5;
    const double factors[] = {0.25, 0.5, 0.75, 1};
    for (size_t i = 0;
         was_busy && stretch > LEAST_STRETCH && rivals > 0 && i < G_N_ELEMENTS(factors); i++) {
        other.rivals = rivals * factors[i];
        try_conditions(replay, none, other);
    }
    other = replay->conditions;
    const double wakings[] = {0.5, 2, 0.2};
    for (size_t i = 0; i < G_N_ELEMENTS(wakings); i++) {
        other.waking_ns = MIN(alone.waking_ns * wakings[i], replay->script->switch_interval_ns);
        try_conditions(replay, none, other);
    }
    wh_play(replay->script, none, &replay->conditions, replay->path);
}

struct wh_replay *wh_replay_of(const struct wh_recording *recording, const GPtrArray *findings,
                               uint64_t most_steps)
{
    const struct wh_process *process = wh_leading_process(recording);
    struct wh_replay *replay = g_new(struct wh_replay, 1);
    *replay = (struct wh_replay){recording, .path = WH_ARRAY_OF(struct wh_leg)};
    wh_check_recording(recording, findings, process, &replay->refusal);
    if (replay->refusal.kind)
        return replay;
    replay->recorded_ns = (double)MAX(process->end_ns - process->start_ns, 1);
    g_autoptr(wh_courses) courses = wh_courses_of(process);
    replay->script = wh_script_of(courses, most_steps);
    if (!replay->script) {
        wh_refuse(&replay->refusal, "large",
                  "The run has too many items and loans to replay. Record a shorter one.");
        return replay;
    }
    fit(replay);
    wh_check_path(replay->script, replay->path, &replay->refusal);
    if (replay->unchanged.forced >= WH_MOST_FORCED)
        wh_refuse(
            &replay->refusal, "thin",
            "The trace is too thin to replay: it does not say in what order things happened.");
    if (misfit_of(replay, replay->unchanged) > WORST_FIT)
        wh_refuse(
            &replay->refusal, "thin",
            "The trace is too thin to replay: with nothing changed, the replay takes %s where "
            "the run took %s. So it lacks something that set the run's length.",
            wh_duration((uint64_t)replay->unchanged.length_ns).text,
            wh_duration((uint64_t)replay->recorded_ns).text);
    return replay;
}

void wh_replay_free(struct wh_replay *replay)
{
    g_clear_pointer(&replay->script, wh_script_free);
    g_array_unref(replay->path);
    g_free(replay->refusal.message);
    g_free(replay);
}

/* Two standard errors of the time at the faster lines, as a share of it. */
static double sampling_error(const struct wh_process *process, const struct wh_change_set *change)
{
    g_autoptr(GHashTable) actors = g_hash_table_new(NULL, NULL);
    double there[WH_EFFORTS] = {0}, all[WH_EFFORTS] = {0};
    WH_EACH (const struct wh_tally, sample, process->samples) {
        if (!wh_is_waiting(sample->state) && wh_cut_at(change, sample->stack) > 0) {
            there[wh_effort_in(sample->state)] += (double)sample->count;
            g_hash_table_add(actors, sample->actor);
        }
    }
    WH_EACH (const struct wh_tally, sample, process->samples)
        if (!wh_is_waiting(sample->state) && g_hash_table_contains(actors, sample->actor))
            all[wh_effort_in(sample->state)] += (double)sample->count;
    double variance = 0, count = 0;
    for (int effort = 0; effort < WH_EFFORTS; effort++) {
        variance += there[effort] * (1 - there[effort] / (all[effort] + 1));
        count += there[effort];
    }
    return MIN(2 * sqrt(variance) / MAX(count, 1), 1);
}

static double cpu_share_of(const GArray *path)
{
    double all_ns = 0, resting_ns = 0;
    WH_EACH_IN (const struct wh_leg, leg, path) {
        for (int effort = 0; leg->type == WH_LEG_STEP && effort < WH_EFFORTS; effort++)
            all_ns += leg->step->time_ns[effort];
        all_ns += leg->gil_wait_ns + leg->core_wait_ns;
        resting_ns += leg->type == WH_LEG_STEP ? leg->step->time_ns[WH_RESTING] : 0;
    }
    return 1 - resting_ns / MAX(all_ns, 1);
}

/* What the unchanged replay lacked may stay as it is, shrink with the rest, or go. */
static void set_range(struct wh_prediction *prediction, const struct wh_replay *replay,
                      const struct wh_change_set *change, double likeliest_ns, double followed_ns,
                      const GArray *path)
{
    double error = sampling_error(replay->script->process, change);
    struct wh_conditions best = replay->conditions, worst = best;
    best.cut += error;
    best.rivals = 0;
    best.waking_ns /= 2;
    best.waiting_ns = WAITING_NS;
    worst.cut -= error;
    worst.crowding = WORST_CROWDING;
    worst.awaits_stopped = true;
    double scale = replay->recorded_ns / MAX(replay->unchanged.length_ns, 1);
    double lack_ns = replay->recorded_ns - replay->unchanged.length_ns;
    const double lengths[] = {likeliest_ns * scale,
                              likeliest_ns,
                              likeliest_ns + lack_ns,
                              followed_ns * scale,
                              wh_play(replay->script, change, &best, NULL).length_ns * scale,
                              wh_play(replay->script, change, &worst, NULL).length_ns * scale};
    double low_ns = INFINITY, high_ns = 0, scatter = SCATTER + CPU_SCATTER * cpu_share_of(path);
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        low_ns = MIN(low_ns, MAX(lengths[i], likeliest_ns / 2));
        high_ns = MAX(high_ns, lengths[i]);
    }
    prediction->predicted_ns = (uint64_t)lengths[0];
    prediction->low_ns = (uint64_t)MAX(low_ns * (1 - scatter) - EDGES_NS, 0);
    prediction->high_ns = (uint64_t)(high_ns * (1 + scatter) + EDGES_NS);
}

static void add_assumptions(GPtrArray *list, const struct wh_replay *replay,
                            const struct wh_change_set *change)
{
    const struct wh_script *script = replay->script;
    g_ptr_array_add(list, g_strdup("The program does the same work, and each sleep, read and write "
                                   "takes as long as it did, however many go on at once."));
    if (change->unlocked->len)
        g_ptr_array_add(list, g_strdup("What a lock guarded can be done by all threads at once."));
    if (change->no_gil && script->process->gils)
        g_ptr_array_add(
            list,
            g_strdup_printf("Threads do not slow one another by sharing objects, which can "
                            "cost all of the gain, and no extension turns the GIL back on.%s",
                            script->process->free_threaded
                                ? ""
                                : " Python code runs as fast as it did, though a free-threaded "
                                  "build is another interpreter, and often slower."));
    else if (change->no_gil)
        g_ptr_array_add(list, g_strdup("The program ran without the GIL already."));
    if (script->stopped)
        g_ptr_array_add(list, g_strdup_printf("%u thread%s that ended just as the main one joined "
                                              "ran until told to stop. The top of the range is for "
                                              "a fixed amount of work.",
                                              script->stopped, wh_plural(script->stopped, "s")));
    if (replay->conditions.rivals > 0)
        g_ptr_array_add(list, g_strdup("Other programs take as much of the CPUs as they did. For a "
                                       "better prediction, record on a quiet machine."));
}

/* Returns the length if the waits that cannot be followed were gone. */
static double check_unfollowed(const struct wh_replay *replay, const struct wh_change_set *change,
                               double length_ns, const GArray *path,
                               struct wh_replay_refusal *refusal)
{
    const struct wh_leg *longest = NULL;
    WH_EACH_IN (const struct wh_leg, leg, path)
        if (leg->type == WH_LEG_STEP && leg->step->type == WH_STEP_UNFOLLOWED &&
            (!longest || leg->to_ns - leg->from_ns > longest->to_ns - longest->from_ns))
            longest = leg;
    if (!longest)
        return length_ns;
    struct wh_conditions conditions = replay->conditions;
    conditions.unfollowed = 0;
    double followed_ns = wh_play(replay->script, change, &conditions, NULL).length_ns;
    if (followed_ns < (1 - MOST_UNFOLLOWED) * length_ns)
        wh_refuse(refusal, "thin",
                  "The trace is too thin to replay: %s of the changed run would be waits whose "
                  "cause it does not have, such as those for %s.",
                  wh_percent(1 - followed_ns / length_ns).text, longest->resource->label);
    return followed_ns;
}

struct wh_prediction *wh_predict(const struct wh_replay *replay, const struct wh_change_set *change)
{
    struct wh_prediction *prediction = g_new(struct wh_prediction, 1);
    *prediction =
        (struct wh_prediction){replay->recording,
                               g_strdup(change->words->str),
                               (uint64_t)replay->recorded_ns ?: replay->recording->duration_ns,
                               {replay->refusal.kind, g_strdup(replay->refusal.message)},
                               .assumptions = g_ptr_array_new_with_free_func(g_free)};
    struct wh_replay_refusal *refusal = &prediction->refusal;
    if (!refusal->kind)
        wh_check_change(replay->script, change, refusal);
    if (refusal->kind)
        return prediction;

    g_autoptr(GArray) path = WH_ARRAY_OF(struct wh_leg);
    struct wh_playback changed = wh_play(replay->script, change, &replay->conditions, path);
    if (changed.forced >= WH_MOST_FORCED ||
        (change->resizings->len && changed.halts > replay->unchanged.halts))
        wh_refuse(refusal, "deadlock",
                  "The replay comes to a halt with this change, as when every worker waits for a "
                  "job that none is free to start. The program may do so too.");
    if (fabs(changed.length_ns / MAX(replay->unchanged.length_ns, 1) - 1) < LEAST_GAIN)
        wh_check_for_clock(replay->script, replay->path, refusal);
    double followed_ns = check_unfollowed(replay, change, changed.length_ns, path, refusal);
    if (refusal->kind)
        return prediction;
    prediction->replayed_ns = (uint64_t)replay->unchanged.length_ns;
    prediction->cores = replay->conditions.cores;
    set_range(prediction, replay, change, changed.length_ns, followed_ns, path);
    /* What only other programs cause is no limit of this one's. */
    WH_EACH_IN (struct wh_leg, leg, path)
        if (replay->conditions.rivals > 0 && changed.crowd <= replay->conditions.cores)
            leg->core_wait_ns = 0;
    prediction->next =
        wh_find_limit(replay->script, change, path, prediction->predicted_ns, &prediction->limit);
    add_assumptions(prediction->assumptions, replay, change);
    return prediction;
}

void wh_prediction_free(struct wh_prediction *prediction)
{
    g_clear_pointer(&prediction->next, wh_finding_free);
    g_ptr_array_unref(prediction->assumptions);
    g_free(prediction->change);
    g_free(prediction->limit);
    g_free(prediction->refusal.message);
    g_free(prediction);
}

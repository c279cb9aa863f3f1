/* Writes the work between the cues. */
#include "analysis/replay/pieces.h"
#include "analysis/replay/writing.h"

#include <math.h>

/* Work that lets go of the GIL for less than this mostly has it back before a waiter wakes. */
static const double BRIEF_NS = 30e3;
/* Without a GIL, nothing counts how often computing and resting take turns. */
static const double LONGEST_TURN_NS = 10e6;

struct working {
    struct wh_writing *writing;
    struct wh_scenery scenery;
    double drops_kept; /* the share of releases of the GIL that there is room for */

    const struct wh_course *course;
    bool knows_gil_waits;
    double on_core[WH_EFFORTS];         /* the share that is left without waits for a core */
    double drops_share;                 /* of its releases of the GIL, those that are work's */
    GArray *held;                       /* const struct wh_resource *, the innermost last */
    double drops, later_ns[WH_EFFORTS]; /* too little for the last step, and left to the next */
};

static int earliest_first(const void *first, const void *second)
{
    const struct wh_cue *a = first, *b = second;
    return WH_COMPARE(a->step.at_ns, b->step.at_ns) ?: WH_COMPARE(a->number, b->number);
}

static bool starts_job(const struct wh_script_part *part, const struct wh_step *step)
{
    return step->type == WH_STEP_GET && step->target == part->channel;
}

/* Moves cues before the hold that they are in, or after it, whichever is nearer. */
static void clear_hold(const struct working *working, struct wh_cue *take, struct wh_cue *give,
                       bool is_guessed)
{
    const struct wh_axis *axis = &working->course->axis;
    const struct wh_script_part *part = wh_part_of(working->writing, working->course);
    g_autoptr(GArray) inside = WH_ARRAY_OF(struct wh_cue);
    g_autoptr(GArray) after = WH_ARRAY_OF(struct wh_cue);
    struct wh_period hold = {take->step.at_ns, give->step.at_ns};
    struct wh_cue *next = take;
    for (const struct wh_cue *cue = take; cue <= give; cue++) {
        struct wh_cue moved = *cue;
        bool is_gate = cue->step.type == WH_STEP_TAKE || cue->step.type == WH_STEP_GIVE;
        if (is_gate || (!is_guessed && !starts_job(part, &cue->step))) {
            g_array_append_val(inside, moved);
        } else if (wh_axis_length(axis, hold.from_ns, cue->step.at_ns) <=
                   wh_axis_length(axis, cue->step.at_ns, hold.to_ns)) {
            moved.step.at_ns = hold.from_ns;
            *next++ = moved;
        } else {
            moved.step.at_ns = hold.to_ns;
            g_array_append_val(after, moved);
        }
    }
    g_array_append_vals(inside, after->data, after->len);
    memcpy(next, inside->data, inside->len * sizeof *next);
}

/* No hold outlasts a job, and a guessed one must not seem to be kept through a wait. */
static void clear_holds(const struct working *working, GArray *cues)
{
    struct wh_cue *take = NULL;
    uint32_t depth = 0;
    bool is_guessed = false, has_others = false;
    WH_EACH_IN (struct wh_cue, cue, cues) {
        if (cue->step.type == WH_STEP_TAKE && !depth++) {
            take = cue;
            is_guessed = cue->is_guessed;
            has_others = false;
        } else if (cue->step.type == WH_STEP_GIVE && depth && !--depth && has_others) {
            clear_hold(working, take, cue, is_guessed);
        } else if (cue->step.type != WH_STEP_TAKE && cue->step.type != WH_STEP_GIVE) {
            has_others = true;
        }
    }
}

static void follow_holds(struct working *working, const struct wh_step *step)
{
    if (step->type == WH_STEP_TAKE)
        g_array_append_val(working->held, step->resource);
    for (guint i = working->held->len; step->type == WH_STEP_GIVE && i-- > 0;) {
        if (g_array_index(working->held, void *, i) == step->resource) {
            g_array_remove_index(working->held, i);
            return;
        }
    }
}

/* Where others want the GIL, each release shows as a wait. The lap's others were elsewhere. */
static double drops_in(const struct working *working, const struct wh_lap *lap,
                       const struct wh_work_piece *piece)
{
    const struct wh_course *course = working->course;
    struct wh_period period = piece->period;
    double drops = (double)lap->count * working->drops_share *
                   (piece->effort_ns[WH_COMPUTING] + piece->effort_ns[WH_RESTING]) /
                   (double)MAX(lap->effort_ns[WH_COMPUTING] + lap->effort_ns[WH_RESTING], 1);
    if (!working->knows_gil_waits || drops < 2 ||
        wh_gil_wait_during(course, period) < wh_length(period) / 3)
        return drops;
    return MIN(drops, wh_first_from(course->gil_waits, period.to_ns) -
                          wh_first_from(course->gil_waits, period.from_ns));
}

static void add_work(struct working *working, const struct wh_lap *lap,
                     const struct wh_work_piece *piece)
{
    struct wh_step step = {WH_STEP_WORK, piece->scene, .at_ns = piece->period.from_ns};
    double *later_ns = working->later_ns;
    for (int effort = 0; effort < WH_EFFORTS; effort++)
        later_ns[effort] += piece->effort_ns[effort] * working->on_core[effort];
    working->drops += drops_in(working, lap, piece);
    double off_ns = later_ns[WH_COMPUTING] + later_ns[WH_RESTING];
    if (working->drops >= 1 || off_ns >= BRIEF_NS) {
        double turns =
            working->course->thread->process->gils
                ? round(working->drops)
                : MIN(later_ns[WH_COMPUTING], later_ns[WH_RESTING]) / LONGEST_TURN_NS * 4;
        step.count = (uint32_t)CLAMP(turns, 1, 1 << 16);
        working->drops = MAX(working->drops - step.count, -1);
    }
    for (int effort = 0; effort < (step.count ? WH_EFFORTS : 1); effort++) {
        step.time_ns[effort] = (float)later_ns[effort];
        later_ns[effort] = 0;
    }
    g_array_append_val(working->writing->script->steps, step);
}

/* Returns where the steps that come next belong. */
static struct wh_steps *add_cue(struct working *working, const struct wh_step *step,
                                struct wh_steps *steps)
{
    struct wh_script *script = working->writing->script;
    if (!starts_job(wh_part_of(working->writing, working->course), step)) {
        g_array_append_vals(script->steps, step, 1);
        return steps;
    }
    steps->end = script->steps->len;
    GArray *jobs = WH_AT(script->channels, wh_channel, step->target)->jobs;
    steps = &WH_AT(jobs, wh_job, step->count)->steps;
    steps->first = script->steps->len;
    return steps;
}

/* There is a piece before each of the lap's cues, and one after the last. */
static GArray *cut_lap(struct working *working, const struct wh_lap *lap, GArray *cues, guint next)
{
    GArray *pieces = WH_ARRAY_OF(struct wh_work_piece), *held = working->held;
    bool follows_guess = next && WH_AT(cues, wh_cue, next - 1)->is_guessed;
    for (uint64_t from_ns = lap->from_ns; from_ns < lap->to_ns; next++) {
        const struct wh_cue *cue = next < cues->len ? WH_AT(cues, wh_cue, next) : NULL;
        struct wh_work_piece piece = {
            {from_ns, cue ? CLAMP(cue->step.at_ns, from_ns, lap->to_ns) : lap->to_ns},
            held->len ? g_array_index(held, void *, held->len - 1) : NULL,
            .is_guessed = follows_guess || (cue && cue->is_guessed)};
        g_array_append_val(pieces, piece);
        from_ns = piece.period.to_ns;
        follows_guess = cue && cue->is_guessed;
        if (cue && from_ns < lap->to_ns)
            follow_holds(working, &cue->step);
    }
    return pieces;
}

static void write_course(struct working *working, GArray *cues)
{
    const struct wh_course *course = working->course;
    struct wh_script *script = working->writing->script;
    struct wh_steps *steps = &wh_part_of(working->writing, course)->steps;
    steps->first = script->steps->len;
    guint next = 0;
    WH_EACH_LAP (own, &course->own) {
        g_autoptr(GArray) pieces = cut_lap(working, &own->lap, cues, next);
        wh_fill_pieces(&working->scenery, course, &own->lap, pieces);
        for (guint i = 0; i < pieces->len; i++) {
            const struct wh_work_piece *piece = WH_AT(pieces, wh_work_piece, i);
            if (piece->scene != WH_NO_INDEX)
                add_work(working, &own->lap, piece);
            if (i + 1 < pieces->len)
                steps = add_cue(working, &WH_AT(cues, wh_cue, next++)->step, steps);
        }
    }
    while (next < cues->len)
        steps = add_cue(working, &WH_AT(cues, wh_cue, next++)->step, steps);
    steps->end = script->steps->len;
}

/* Every wait begins with a release of the GIL, and the replay has those by itself. */
static void count_waits(const struct wh_courses *courses, uint64_t *waits, uint64_t *gil_waits)
{
    WH_EACH (const struct wh_resource, resource, courses->process->resources) {
        WH_EACH (const struct wh_usage, usage, resource->usages) {
            const struct wh_course *course = wh_course_of(courses, usage->actor);
            if (course && resource->category == WH_CATEGORY_GIL)
                gil_waits[course->index] += usage->contentions;
            else if (course && !wh_has(resource, WH_IS_NATIVE))
                waits[course->index] += usage->contentions;
        }
    }
}

/* The replay shares out the cores itself. A thread lacks one as it computes, and as it wakes. */
static void take_out_core_waits(struct working *working, double waits, double naps)
{
    const struct wh_thread *thread = working->course->thread;
    double gil_ns = (double)thread->time_ns[WH_GIL_HELD], lack_ns = (double)thread->core_wait_ns;
    double cpu_ns = (double)thread->time_ns[WH_NOGIL_CPU];
    double with_gil_ns = MIN(CLAMP(gil_ns + cpu_ns - (double)thread->cpu_ns, 0, gil_ns), lack_ns);
    double turns = naps + cpu_ns / 1e5;
    double resting_ns = (lack_ns - with_gil_ns) * turns / MAX(turns + waits, 1);
    resting_ns = MIN(resting_ns, (double)thread->time_ns[WH_BLOCKED]);
    working->writing->script->core_wait_ns += with_gil_ns + resting_ns;
    working->on_core[WH_WITH_GIL] = 1 - with_gil_ns / MAX(gil_ns, 1);
    working->on_core[WH_COMPUTING] = 1;
    working->on_core[WH_RESTING] = 1 - resting_ns / MAX((double)thread->time_ns[WH_BLOCKED], 1);
}

static void prepare(struct working *working, uint64_t waits, uint64_t gil_waits)
{
    const struct wh_thread *thread = working->course->thread;
    double naps = (double)wh_minus(thread->gil_voluntary, waits);
    take_out_core_waits(working, (double)(waits + gil_waits), naps);
    if ((double)(thread->time_ns[WH_NOGIL_CPU] + thread->time_ns[WH_BLOCKED]) < naps * BRIEF_NS)
        naps = MIN(naps, (double)wh_minus(gil_waits, thread->gil_forced));
    working->drops_share = naps / (double)MAX(thread->gil_voluntary, 1) * working->drops_kept;
    working->drops = working->later_ns[WH_COMPUTING] = working->later_ns[WH_RESTING] = 0;
    g_array_set_size(working->held, 0);
    g_hash_table_remove_all(working->scenery.of_thread);
    working->knows_gil_waits = working->course->gil_waits->len >= gil_waits - gil_waits / 10;
}

void wh_write_work(struct wh_writing *writing)
{
    const struct wh_courses *courses = writing->courses;
    g_autoptr(GHashTable) process_scenes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) thread_scenes = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) held = WH_ARRAY_OF(void *);
    g_autofree uint64_t *waits = g_new0(uint64_t, courses->all->len);
    g_autofree uint64_t *gil_waits = g_new0(uint64_t, courses->all->len);
    count_waits(courses, waits, gil_waits);
    double drops = (double)wh_minus(courses->process->gil_takes, courses->process->gil_forced);
    struct working working = {writing,
                              {writing, process_scenes, thread_scenes},
                              MIN((double)writing->most_steps / 2 / MAX(drops, 1), 1),
                              .held = held};
    WH_EACH (const struct wh_course, course, courses->all) {
        GArray *cues = writing->cues->pdata[course->index];
        working.course = course;
        prepare(&working, waits[course->index], gil_waits[course->index]);
        g_array_sort(cues, earliest_first);
        clear_holds(&working, cues);
        write_course(&working, cues);
        g_array_set_size(cues, 0);
    }
}

#include "analysis/replay/course.h"

enum {
    MOST_STARTERS_TRIED = 64
};

static uint64_t life_of(const struct wh_process *process)
{
    return process->end_ns - process->start_ns;
}

/* A launcher lives as long as what it launches, and has fewer threads. */
const struct wh_process *wh_leading_process(const struct wh_recording *recording)
{
    const struct wh_process *leading = NULL;
    WH_EACH (const struct wh_process, process, recording->processes)
        if (life_of(process) >= recording->duration_ns / 5 * 4 &&
            process->threads->len > (leading ? leading->threads->len : 0))
            leading = process;
    return leading;
}

static void free_course(void *pointer)
{
    struct wh_course *course = pointer;
    WH_UNREF(g_ptr_array, course->waits, course->gil_waits, course->wakings, course->holds,
             course->work, course->samples);
    g_array_unref(course->dealings);
    wh_axis_clear(&course->axis);
    g_free(course);
}

void wh_courses_free(struct wh_courses *courses)
{
    g_ptr_array_unref(courses->all);
    g_hash_table_unref(courses->by_actor);
    g_free(courses);
}

static void add_laps(struct wh_courses *courses)
{
    const GArray *all = courses->process->laps;
    const struct wh_actor_lap *laps = (void *)all->data;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        const struct wh_actor_lap *lap = &laps[first];
        while (end < all->len && laps[end].actor == lap->actor &&
               laps[end].resource == lap->resource && laps[end].op == lap->op)
            end++;
        struct wh_course *course = wh_course_of(courses, lap->actor);
        struct wh_dealings dealings = {lap->resource, lap->op, lap, laps + end};
        if (course && lap->resource)
            g_array_append_val(course->dealings, dealings);
        else if (course)
            course->own = dealings;
    }
}

static void add_examples(struct wh_courses *courses, enum wh_strand strand)
{
    WH_EACH_IN (struct wh_example, example, courses->process->history.strands[strand]) {
        struct wh_course *course = wh_course_of(courses, example->actor);
        if (strand == WH_STRAND_WAITS && wh_course_of(courses, example->waker))
            g_ptr_array_add(wh_course_of(courses, example->waker)->wakings, example);
        if (!course)
            continue;
        if (strand == WH_STRAND_WAITS || strand == WH_STRAND_GIL_WAITS)
            wh_axis_add_stop(&course->axis, wh_period_of(example));
        if (strand == WH_STRAND_WAITS)
            g_ptr_array_add(course->waits, example);
        else if (strand == WH_STRAND_GIL_WAITS)
            g_ptr_array_add(course->gil_waits, example);
        else if (strand == WH_STRAND_WORK)
            g_ptr_array_add(course->work, example);
        else if (strand == WH_STRAND_HOLDS && example->resource->category == WH_CATEGORY_LOCK)
            g_ptr_array_add(course->holds, example);
    }
}

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE((*(struct wh_example *const *)a)->start_ns,
                      (*(struct wh_example *const *)b)->start_ns);
}

struct wh_courses *wh_courses_of(const struct wh_process *process)
{
    struct wh_courses courses = {process, g_ptr_array_new_with_free_func(free_course),
                                 .by_actor = g_hash_table_new(NULL, NULL)};
    WH_EACH (const struct wh_thread, thread, process->threads) {
        struct wh_course *course = g_new(struct wh_course, 1);
        *course = (struct wh_course){thread,
                                     courses.all->len,
                                     .dealings = WH_ARRAY_OF(struct wh_dealings),
                                     .waits = g_ptr_array_new(),
                                     .gil_waits = g_ptr_array_new(),
                                     .wakings = g_ptr_array_new(),
                                     .holds = g_ptr_array_new(),
                                     .work = g_ptr_array_new(),
                                     .samples = g_ptr_array_new()};
        g_ptr_array_add(courses.all, course);
        g_hash_table_insert(courses.by_actor, (void *)&thread->actor, course);
        if (!courses.main || thread->tid == process->pid)
            courses.main = course;
    }
    add_laps(&courses);
    for (enum wh_strand strand = 0; strand < WH_STRANDS; strand++)
        add_examples(&courses, strand);
    WH_EACH (struct wh_tally, sample, process->samples) {
        struct wh_course *course = wh_course_of(&courses, sample->actor);
        if (course && !wh_is_waiting(sample->state))
            g_ptr_array_add(course->samples, sample);
    }
    WH_EACH (struct wh_course, course, courses.all) {
        wh_axis_finish(&course->axis);
        g_ptr_array_sort(course->holds, earliest_first);
    }
    return g_memdup2(&courses, sizeof courses);
}

guint wh_first_from(const GPtrArray *examples, uint64_t at_ns)
{
    guint low = 0;
    for (guint high = examples->len; low < high;) {
        guint middle = (low + high) / 2;
        if (((const struct wh_example *)examples->pdata[middle])->start_ns < at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The index of the last that starts before that time, or else 0. */
static guint last_before(const GPtrArray *examples, uint64_t at_ns)
{
    return MAX(wh_first_from(examples, at_ns), 1) - 1;
}

double wh_effort_during(const struct wh_course *course, struct wh_period period)
{
    double effort_ns = 0;
    WH_EACH_LAP (own, &course->own) {
        const struct wh_lap *lap = &own->lap;
        if (wh_overlap(wh_lap_period(lap), period))
            effort_ns += (double)wh_lap_effort_ns(lap) *
                         wh_share(wh_axis_length(&course->axis, MAX(lap->from_ns, period.from_ns),
                                                 MIN(lap->to_ns, period.to_ns)),
                                  wh_axis_length(&course->axis, lap->from_ns, lap->to_ns));
    }
    return effort_ns;
}

uint64_t wh_gil_wait_during(const struct wh_course *course, struct wh_period period)
{
    uint64_t time_ns = 0;
    guint end = wh_first_from(course->gil_waits, period.to_ns);
    for (guint i = last_before(course->gil_waits, period.from_ns); i < end; i++)
        time_ns += wh_overlap(wh_period_of(course->gil_waits->pdata[i]), period);
    return time_ns;
}

uint64_t wh_unknown_wait_ns(const struct wh_course *course, const struct wh_actor_lap *lap)
{
    uint64_t unknown_ns = lap->lap.wait_ns;
    for (guint i = last_before(course->waits, lap->lap.from_ns);
         unknown_ns && i < course->waits->len; i++) {
        const struct wh_example *wait = course->waits->pdata[i];
        if (wait->start_ns >= lap->lap.to_ns)
            break;
        if (wait->resource == lap->resource && wait->op == lap->op)
            unknown_ns =
                wh_minus(unknown_ns, wh_overlap(wh_period_of(wait), wh_lap_period(&lap->lap)));
    }
    return unknown_ns;
}

/* `Thread.start` waits for the new thread, unless that is very quick. */
static bool awaits_start(const struct wh_course *starter, const struct wh_thread *thread)
{
    guint first = last_before(starter->waits, thread->start_ns);
    for (guint i = first; i < MIN(first + 2, starter->waits->len); i++) {
        const struct wh_example *wait = starter->waits->pdata[i];
        if (wait->op == WH_OP_START && wait->waker == &thread->actor)
            return true;
    }
    return false;
}

static bool is_active_at(const struct wh_course *course, uint64_t at_ns)
{
    const GPtrArray *waits = course->waits;
    const struct wh_example *wait = waits->len ? waits->pdata[last_before(waits, at_ns)] : NULL;
    return course->thread->end_ns > at_ns &&
           (!wait || wait->start_ns >= at_ns || wh_example_end(wait) <= at_ns ||
            wait->op == WH_OP_START);
}

struct wh_course *wh_starter_of(const struct wh_courses *courses, const struct wh_course *course)
{
    if (course == courses->main)
        return NULL;
    struct wh_course *active = NULL;
    for (guint i = 0; i < MIN(course->index, MOST_STARTERS_TRIED); i++) {
        struct wh_course *older = courses->all->pdata[i];
        if (awaits_start(older, course->thread))
            return older;
        if (!active && is_active_at(older, course->thread->start_ns))
            active = older;
    }
    return active ?: courses->main;
}

/* A sample stands for the interval before it. */
static uint64_t samples_until(const struct wh_example *run, uint64_t interval_ns, uint64_t at_ns)
{
    uint64_t all = MAX((run->duration_ns + interval_ns / 10) / interval_ns, 1);
    return at_ns >= wh_example_end(run) ? all
                                        : MIN(wh_minus(at_ns, run->start_ns) / interval_ns, all);
}

void wh_spots_during(const struct wh_course *course, struct wh_period period, GArray *spots)
{
    uint64_t interval_ns = MAX(1000000000 / MAX(course->thread->process->sample_hz, 1), 1);
    /* The end of one run can overlap the start of the next. */
    for (guint i = MAX(last_before(course->work, period.from_ns), 1) - 1; i < course->work->len;
         i++) {
        const struct wh_example *run = course->work->pdata[i];
        if (run->start_ns >= period.to_ns)
            break;
        uint64_t count = samples_until(run, interval_ns, period.to_ns) -
                         samples_until(run, interval_ns, period.from_ns);
        if (count)
            g_array_append_vals(
                spots, &(struct wh_spot){run->stack, wh_effort_in(run->state), (double)count}, 1);
    }
}

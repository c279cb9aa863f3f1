/*
 * Walks back from the end of the run. At the end of each wait it goes over to the waker, and at a
 * thread's start to its starter. A wait that it cannot follow, or one for the GIL, is a part
 * itself.
 */
#include "analysis/replay/critical_path.h"

#include "analysis/findings/parties.h"
#include "analysis/findings/phrases.h"
#include "analysis/replay/course.h"
#include "analysis/replay/refusals.h"
#include "analysis/replay/stopped.h"

/* Shares of the run. */
static const double BUSY = 0.1, TRIFLE = 0.02;

struct path_walk {
    struct wh_critical_path *path;
    struct wh_courses *courses;
    GHashTable *lines; /* from a struct wh_path_line to its struct wh_times */
    GPtrArray *order;  /* those keys, as they came */
    GPtrArray
        *stays; /* for each course, an array of the struct wh_period that it was on the path */
    double *on_path_ns;
};

static guint hash_line(const void *pointer)
{
    const struct wh_path_line *line = pointer;
    return wh_line_hash(wh_stack_user_frame(line->stack)) * 31 + g_direct_hash(line->resource);
}

static gboolean same_line(const void *first, const void *second)
{
    const struct wh_path_line *a = first, *b = second;
    return g_str_equal(a->state, b->state) && a->resource == b->resource &&
           wh_line_equal(wh_stack_user_frame(a->stack), wh_stack_user_frame(b->stack));
}

static void charge(struct path_walk *walk, const struct wh_course *course, struct wh_path_line line,
                   double time_ns)
{
    if (time_ns < 1)
        return;
    struct wh_times *times = g_hash_table_lookup(walk->lines, &line);
    if (!times) {
        g_ptr_array_add(walk->order, g_memdup2(&line, sizeof line));
        g_hash_table_insert(walk->lines, walk->order->pdata[walk->order->len - 1],
                            times = wh_times_new());
    }
    wh_times_add(times, &course->thread->actor, (uint64_t)time_ns);
    walk->on_path_ns[course->index] += time_ns;
}

static void add_leg(struct path_walk *walk, const struct wh_course *course, uint64_t from_ns,
                    uint64_t to_ns)
{
    GArray *legs = walk->path->legs;
    struct wh_path_leg leg = {course->thread, from_ns, to_ns};
    struct wh_path_leg *next =
        legs->len ? &g_array_index(legs, struct wh_path_leg, legs->len - 1) : NULL;
    if (next && next->thread == leg.thread && next->start_ns == to_ns)
        next->start_ns = from_ns;
    else
        g_array_append_val(legs, leg);
}

static void stay(struct path_walk *walk, const struct wh_course *course, uint64_t from_ns,
                 uint64_t to_ns)
{
    if (from_ns >= to_ns)
        return;
    g_array_append_vals(walk->stays->pdata[course->index], &(struct wh_period){from_ns, to_ns}, 1);
    add_leg(walk, course, from_ns, to_ns);
}

static void walk_back(struct path_walk *walk)
{
    g_autoptr(GHashTable) stopped = wh_stopped_among(walk->courses);
    const struct wh_course *course = walk->courses->main;
    uint64_t at_ns = course->thread->end_ns;
    while (course) {
        guint next = wh_first_from(course->waits, at_ns);
        if (!next) {
            stay(walk, course, course->thread->start_ns, at_ns);
            at_ns = MIN(at_ns, course->thread->start_ns);
            course = wh_starter_of(walk->courses, course);
            continue;
        }
        const struct wh_example *wait = course->waits->pdata[next - 1];
        const struct wh_course *waker = wh_course_of(walk->courses, wait->waker);
        uint64_t woken_ns = wh_woken_at(wait);
        if (waker && waker != course && woken_ns < at_ns &&
            !(wh_is_join(wait) && g_hash_table_contains(stopped, waker))) {
            stay(walk, course, woken_ns, at_ns);
            at_ns = woken_ns;
            course = waker;
            continue;
        }
        uint64_t end_ns = MIN(wh_example_end(wait), at_ns);
        stay(walk, course, end_ns, at_ns);
        charge(walk, course,
               (struct wh_path_line){
                   .state = wait->gave_up ? "gave_up" : "waiting", wait->resource, wait->stack},
               (double)(end_ns - wait->start_ns));
        add_leg(walk, course, wait->start_ns, end_ns);
        at_ns = wait->start_ns;
    }
}

/* Samples within the stays divide their time, or else all of the thread's do. */
static void charge_work(struct path_walk *walk, const struct wh_course *course, const GArray *stays,
                        double time_ns)
{
    g_autoptr(GArray) spots = WH_ARRAY_OF(struct wh_spot);
    WH_EACH_IN (const struct wh_period, period, stays)
        wh_spots_during(course, *period, spots);
    double interval_ns = 1e9 / MAX(course->thread->process->sample_hz, 1);
    for (guint i = 0, found = spots->len;
         !found && time_ns > interval_ns && i < course->samples->len; i++) {
        const struct wh_tally *sample = course->samples->pdata[i];
        struct wh_spot spot = {sample->stack, wh_effort_in(sample->state), (double)sample->count};
        g_array_append_val(spots, spot);
    }
    double count = 0;
    WH_EACH_IN (const struct wh_spot, spot, spots)
        count += spot->count;
    WH_EACH_IN (const struct wh_spot, spot, spots)
        charge(walk, course,
               (struct wh_path_line){.state = spot->effort == WH_RESTING ? "blocked" : "running",
                                     .stack = spot->stack},
               time_ns * spot->count / count);
}

static const struct wh_stack *where_it_waited(const struct wh_course *course,
                                              const struct wh_resource *resource)
{
    WH_EACH (const struct wh_tally, wait, resource->waits)
        if (wait->actor == &course->thread->actor)
            return wait->stack;
    return NULL;
}

/* The waits that the history lacks are shared out as they were over the thread's life. */
static void charge_waits(struct path_walk *walk, const struct wh_course *course, double gil_ns,
                         double unknown_ns)
{
    const struct wh_thread *thread = course->thread;
    g_autofree double *lacks = g_new0(double, course->dealings->len + 1);
    double all_ns = 0;
    for (guint i = 0; i < course->dealings->len; i++) {
        WH_EACH_LAP (lap, &g_array_index(course->dealings, struct wh_dealings, i))
            lacks[i] += (double)wh_unknown_wait_ns(course, lap);
        all_ns += lacks[i];
    }
    double life_ns = (double)wh_axis_length(&course->axis, thread->start_ns, thread->end_ns);
    double lacking_ns = life_ns - wh_effort_during(course, WH_LIFE_OF(thread));
    double lacking_gil_ns = thread->time_ns[WH_GIL_WAIT] ? MAX(lacking_ns - all_ns, 0) : 0;
    all_ns += lacking_gil_ns;
    for (guint i = 0; i < course->dealings->len && all_ns > 0; i++) {
        const struct wh_resource *resource =
            g_array_index(course->dealings, struct wh_dealings, i).resource;
        if (lacks[i] > 0)
            charge(walk, course,
                   (struct wh_path_line){
                       .state = "waiting", resource, where_it_waited(course, resource)},
                   unknown_ns * lacks[i] / all_ns);
    }
    WH_EACH (const struct wh_resource, gil, thread->process->resources) {
        if (gil->category == WH_CATEGORY_GIL) {
            charge(walk, course, (struct wh_path_line){.state = "waiting", gil},
                   gil_ns + unknown_ns * lacking_gil_ns / MAX(all_ns, 1));
            return;
        }
    }
}

static void charge_stays(struct path_walk *walk, const struct wh_course *course)
{
    const GArray *stays = walk->stays->pdata[course->index];
    double work_ns = 0, gil_ns = 0, unknown_ns = 0;
    WH_EACH_IN (const struct wh_period, period, stays) {
        double length_ns = (double)wh_axis_length(&course->axis, period->from_ns, period->to_ns);
        double effort_ns = MIN(wh_effort_during(course, *period), length_ns);
        work_ns += effort_ns;
        unknown_ns += length_ns - effort_ns;
        gil_ns += (double)wh_gil_wait_during(course, *period);
    }
    if (!stays->len)
        return;
    charge_work(walk, course, stays, work_ns);
    charge_waits(walk, course, gil_ns, unknown_ns);
}

static int longest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_path_line *)b)->time_ns,
                      ((const struct wh_path_line *)a)->time_ns);
}

/* The last holds what is left: work in which no sample fell, and threads waking up. */
static void list_lines(struct path_walk *walk)
{
    struct wh_critical_path *path = walk->path;
    uint64_t left_ns = path->time_ns;
    WH_EACH (struct wh_path_line, line, walk->order) {
        const struct wh_times *times = g_hash_table_lookup(walk->lines, line);
        line->time_ns = MIN(times->total_ns, left_ns);
        left_ns -= line->time_ns;
        line->actors.list = g_array_copy(times->parties);
        wh_rank_parties(&line->actors);
        g_array_append_vals(path->lines, line, 1);
    }
    struct wh_path_line rest = {left_ns, "unexplained",
                                .actors.list = WH_ARRAY_OF(struct wh_party)};
    g_array_append_val(path->lines, rest);
    g_array_sort(path->lines, longest_first);
}

/* Those who used what the path waited for, where that was not followed, may have held it up. */
static GHashTable *find_suspects(const struct path_walk *walk)
{
    GHashTable *suspects = g_hash_table_new(NULL, NULL);
    const double trifle_ns = TRIFLE * (double)walk->path->time_ns;
    WH_EACH_IN (const struct wh_path_line, line, walk->path->lines) {
        if (!line->resource || (double)line->time_ns < trifle_ns)
            continue;
        WH_EACH (const struct wh_usage, usage, line->resource->usages)
            if (!wh_is_gil(line->resource) ||
                (double)usage->actor->thread->time_ns[WH_GIL_HELD] >= trifle_ns)
                g_hash_table_add(suspects, usage->actor->thread);
        WH_EACH (const struct wh_tally, hand_off, line->resource->hand_offs)
            if (hand_off->actor && !wh_is_gil(line->resource))
                g_hash_table_add(suspects, hand_off->actor->thread);
    }
    /* So may those who took the cores, or who share a queue of work with it. */
    g_autoptr(GHashTable) queues = g_hash_table_new(NULL, NULL);
    double lack_ns = 0;
    WH_EACH (const struct wh_course, course, walk->courses->all) {
        const struct wh_thread *thread = course->thread;
        double on_path_ns = walk->on_path_ns[course->index];
        lack_ns += on_path_ns * wh_share(thread->core_wait_ns, thread->end_ns - thread->start_ns);
        WH_EACH_IN (const struct wh_dealings, dealings, course->dealings)
            if (dealings->op == WH_OP_GET && on_path_ns >= trifle_ns)
                g_hash_table_add(queues, (void *)dealings->resource);
    }
    WH_EACH (const struct wh_course, course, walk->courses->all) {
        bool is_suspect =
            lack_ns >= 5 * trifle_ns && (double)course->thread->cpu_ns >= 5 * trifle_ns;
        WH_EACH_IN (const struct wh_dealings, dealings, course->dealings)
            is_suspect |=
                dealings->op == WH_OP_GET && g_hash_table_contains(queues, dealings->resource);
        if (is_suspect)
            g_hash_table_add(suspects, (void *)course->thread);
    }
    return suspects;
}

/* One that did the same as the path, until nearly as late, is only the next in line. */
static bool is_runner_up(const struct path_walk *walk, const struct wh_course *course,
                         const struct wh_stack *stack)
{
    uint64_t slack_ns = (uint64_t)(BUSY * (double)walk->path->time_ns);
    WH_EACH_IN (const struct wh_path_line, line, walk->path->lines) {
        if (line->time_ns < slack_ns / 4)
            break;
        if (!wh_line_equal(wh_stack_user_frame(line->stack), wh_stack_user_frame(stack)))
            continue;
        WH_EACH_IN (const struct wh_party, party, line->actors.list)
            if (MAX(party->actor->thread->end_ns, course->thread->end_ns) -
                    MIN(party->actor->thread->end_ns, course->thread->end_ns) <
                slack_ns)
                return true;
    }
    return false;
}

/* The path may have waited for any thread by a pipe, a socket or an event loop. */
static bool has_unseen_hand_offs(const struct path_walk *walk)
{
    const struct wh_process *process = walk->path->process;
    double trifle_ns = TRIFLE * (double)walk->path->time_ns, time_ns = 0;
    WH_EACH (const struct wh_loop, loop, process->loops) {
        const struct wh_course *course = wh_course_of(walk->courses, &loop->thread->actor);
        time_ns += course ? MIN(walk->on_path_ns[course->index], (double)loop->listening_ns) : 0;
    }
    WH_EACH_IN (const struct wh_syscall_tally, tally, process->syscall_tallies) {
        const struct wh_course *course = wh_course_of(walk->courses, tally->actor);
        if (course && wh_is_with_outside(tally->syscall))
            time_ns += MIN(walk->on_path_ns[course->index], (double)tally->time_ns);
    }
    return time_ns >= trifle_ns;
}

/* The main thread may have polled for its end. */
static bool may_be_polled(const struct path_walk *walk, const struct wh_thread *thread)
{
    const struct wh_course *main = walk->courses->main;
    uint64_t length_ns = walk->path->time_ns;
    return thread->ended && thread->end_ns + length_ns / 8 > main->thread->end_ns &&
           MIN(walk->on_path_ns[main->index], (double)main->thread->time_ns[WH_BLOCKED]) >
               (double)length_ns / 2;
}

static void list_bystanders(struct path_walk *walk)
{
    struct wh_critical_path *path = walk->path;
    g_autoptr(GHashTable) suspects = find_suspects(walk);
    WH_EACH (const struct wh_course, course, walk->courses->all) {
        const struct wh_thread *thread = course->thread;
        /* A daemon that sleeps its life away is idle. */
        uint64_t busy_ns = thread->time_ns[WH_GIL_HELD] + thread->time_ns[WH_NOGIL_CPU] +
                           (thread->ended ? thread->time_ns[WH_BLOCKED] : 0);
        if (wh_share(busy_ns, path->time_ns) < BUSY || course == walk->courses->main ||
            walk->on_path_ns[course->index] >= TRIFLE * (double)path->time_ns ||
            g_hash_table_contains(suspects, thread) || may_be_polled(walk, thread))
            continue;
        struct wh_party party = {&thread->actor, busy_ns,
                                 .stack = wh_heaviest_stack(course->samples)};
        if (!is_runner_up(walk, course, party.stack))
            g_array_append_val(path->bystanders.list, party);
    }
    wh_rank_parties(&path->bystanders);
}

/* Nor has one that serves, hangs or shares its work with others a path that can be told. */
static bool has_path(const struct wh_recording *recording, const struct wh_process *process,
                     const GPtrArray *findings)
{
    struct wh_replay_refusal refusal = {0};
    wh_check_recording(recording, findings, process, &refusal);
    g_free(refusal.message);
    return !refusal.kind;
}

struct wh_critical_path *wh_critical_path_of(const struct wh_recording *recording,
                                             const GPtrArray *findings)
{
    const struct wh_process *process = wh_leading_process(recording);
    if (!has_path(recording, process, findings))
        return NULL;
    struct wh_critical_path path = {process,
                                    process->end_ns - process->start_ns,
                                    WH_ARRAY_OF(struct wh_path_line),
                                    {.list = WH_ARRAY_OF(struct wh_party)},
                                    WH_ARRAY_OF(struct wh_path_leg)};
    g_autoptr(wh_courses) courses = wh_courses_of(process);
    g_autoptr(GPtrArray) order = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) lines =
        g_hash_table_new_full(hash_line, same_line, NULL, (GDestroyNotify)wh_times_free);
    g_autoptr(GPtrArray) stays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree double *on_path_ns = g_new0(double, courses->all->len);
    while (stays->len < courses->all->len)
        g_ptr_array_add(stays, WH_ARRAY_OF(struct wh_period));
    struct path_walk walk = {&path, courses, lines, order, stays, on_path_ns};
    walk_back(&walk);
    WH_EACH (const struct wh_course, course, courses->all)
        charge_stays(&walk, course);
    list_lines(&walk);
    if (!has_unseen_hand_offs(&walk))
        list_bystanders(&walk);
    return g_memdup2(&path, sizeof path);
}

void wh_critical_path_free(struct wh_critical_path *path)
{
    WH_EACH_IN (struct wh_path_line, line, path->lines)
        g_array_unref(line->actors.list);
    WH_UNREF(g_array, path->lines, path->bystanders.list, path->legs);
    g_free(path);
}

char *wh_describe_path_line(const struct wh_path_line *line)
{
    if (!line->resource)
        return g_strdup(line->actors.list->len
                            ? line->state
                            : "threads waking up, and work too brief to be sampled");
    g_autofree char *name = wh_name_resource(line->resource);
    return g_strdup_printf("waiting %sfor %s",
                           g_str_equal(line->state, "gave_up") ? "in vain " : "", name);
}

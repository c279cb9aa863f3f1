/*
 * Writes who goes on only after whom: starts, joins, results, events and barriers. One that kept
 * nobody waiting is not in the trace, but may matter after a change, so some of those are inferred.
 */
#include "analysis/replay/stopped.h"
#include "analysis/replay/writing.h"

/* A thread that ends this soon after a join may have been joined next, without a wait. */
static const uint64_t JOIN_SLACK_NS = 5000000;

static uint32_t reach(struct wh_writing *writing, const struct wh_course *course, uint64_t at_ns)
{
    wh_cue(writing, course,
           (struct wh_step){WH_STEP_REACH, writing->script->points, .at_ns = at_ns});
    return writing->script->points++;
}

static guint count_until(const GArray *times, uint64_t at_ns)
{
    guint low = 0;
    for (guint high = times->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(times, uint64_t, middle) <= at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whoever waits for one of a pool's jobs is taken to want those that were done by then too. */
static void await(struct wh_writing *writing, const struct wh_course *waiter, struct wh_step step,
                  const struct wh_course *waker, uint64_t woken_ns, enum wh_op op)
{
    step.type = WH_STEP_AWAIT;
    step.target = reach(writing, waker, woken_ns);
    wh_cue(writing, waiter, step);
    uint32_t index = wh_part_of(writing, waker)->channel;
    if (index == WH_NO_INDEX || index == wh_part_of(writing, waiter)->channel || op == WH_OP_START)
        return;
    const struct wh_channel *channel = WH_AT(writing->script->channels, wh_channel, index);
    guint done = count_until(channel->ends, woken_ns);
    step.target = channel->first_point + done - 1;
    if (done && (op == WH_OP_JOIN || !channel->is_shared))
        wh_cue(writing, waiter, step);
}

static void join(struct wh_writing *writing, const struct wh_course *joiner, struct wh_step step,
                 const struct wh_course *course, GHashTable *stopped)
{
    if (!g_hash_table_contains(stopped, course)) {
        await(writing, joiner, step, course, course->thread->end_ns, WH_OP_JOIN);
        return;
    }
    step.type = WH_STEP_STOP;
    step.target = reach(writing, course, course->thread->end_ns);
    step.count = course->index;
    wh_cue(writing, joiner, step);
}

static void cue_pause(struct wh_writing *writing, const struct wh_course *course,
                      enum wh_step_type type, const struct wh_resource *resource, uint64_t at_ns,
                      uint64_t time_ns)
{
    wh_cue(writing, course,
           (struct wh_step){type, .time_ns[WH_RESTING] = (float)time_ns, resource, at_ns});
}

static void cue_wait(struct wh_writing *writing, const struct wh_course *course,
                     const struct wh_example *wait, GHashTable *stopped, GHashTable *joined)
{
    const struct wh_course *waker = wh_course_of(writing->courses, wait->waker);
    struct wh_step step = {.resource = wait->resource, .at_ns = wh_example_end(wait)};
    if (!waker || waker == course ||
        (wait->op == WH_OP_ACQUIRE && wh_is_plain_lock(wait->resource))) {
        cue_pause(writing, course, WH_STEP_UNFOLLOWED, wait->resource, wait->start_ns,
                  wait->duration_ns);
        return;
    }
    if (wh_is_join(wait) && waker->thread->ended) {
        g_hash_table_add(joined, (void *)waker);
        join(writing, course, step, waker, stopped);
        return;
    }
    /* The last to come to a barrier would have waited for any of the others. */
    if (wait->resource->kind == WH_KIND_BARRIER) {
        struct wh_step last = {WH_STEP_AWAIT, reach(writing, course, wait->start_ns),
                               .resource = wait->resource, wh_minus(wh_woken_at(wait), 1)};
        wh_cue(writing, waker, last);
    }
    await(writing, course, step, waker, wh_woken_at(wait), wait->op);
}

/* From the last back, since a timeout that is tried again until it succeeds is only a poll. */
static void cue_known_waits(struct wh_writing *writing, const struct wh_course *course,
                            GHashTable *stopped, GHashTable *joined)
{
    g_autoptr(GHashTable) retried = g_hash_table_new(NULL, NULL);
    for (guint i = course->waits->len; i-- > 0;) {
        const struct wh_example *wait = course->waits->pdata[i];
        bool is_played = g_hash_table_contains(writing->played[wait->op], wait->resource);
        if (wait->gave_up && !g_hash_table_contains(retried, wait->stack))
            cue_pause(writing, course, WH_STEP_TIMEOUT, wait->resource, wait->start_ns,
                      wait->duration_ns);
        else if (!wait->gave_up && !is_played)
            cue_wait(writing, course, wait, stopped, joined);
        if (!wait->gave_up || (is_played && wait->op == WH_OP_GET))
            g_hash_table_add(retried, (void *)wait->stack);
    }
}

static void cue_unknown_waits(struct wh_writing *writing, const struct wh_course *course)
{
    WH_EACH_IN (const struct wh_dealings, dealings, course->dealings) {
        if (g_hash_table_contains(writing->played[dealings->op], dealings->resource))
            continue;
        WH_EACH_LAP (lap, dealings) {
            uint64_t unknown_ns = wh_unknown_wait_ns(course, lap);
            if (unknown_ns > (lap->lap.to_ns - lap->lap.from_ns) / 200)
                cue_pause(writing, course, WH_STEP_UNFOLLOWED, dealings->resource,
                          lap->lap.from_ns / 2 + lap->lap.to_ns / 2, unknown_ns);
        }
    }
}

/* At its starter's next join of any thread, or else at the program's end. */
static void join_unawaited(struct wh_writing *writing, const struct wh_course *course,
                           GHashTable *stopped)
{
    const struct wh_course *joiner = wh_starter_of(writing->courses, course);
    uint64_t end_ns = course->thread->end_ns;
    guint first = wh_first_from(joiner->waits, wh_minus(end_ns, JOIN_SLACK_NS));
    for (guint i = MAX(first, 1) - 1; i < MIN(joiner->waits->len, first + 64); i++) {
        const struct wh_example *wait = joiner->waits->pdata[i];
        if (wh_is_join(wait) && wh_example_end(wait) + JOIN_SLACK_NS >= end_ns) {
            join(writing, joiner, (struct wh_step){.at_ns = MAX(wh_example_end(wait), end_ns)},
                 course, stopped);
            return;
        }
    }
    if (!course->thread->daemon && !course->thread->native)
        join(writing, writing->courses->main, (struct wh_step){.at_ns = UINT64_MAX}, course,
             stopped);
}

void wh_write_hand_offs(struct wh_writing *writing)
{
    const struct wh_courses *courses = writing->courses;
    g_autoptr(GHashTable) stopped = wh_stopped_among(courses);
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    writing->script->stopped = g_hash_table_size(stopped);
    WH_EACH (const struct wh_course, course, courses->all) {
        const struct wh_course *starter = wh_starter_of(courses, course);
        if (starter && !course->thread->predates) {
            uint32_t point = reach(writing, starter, course->thread->start_ns);
            wh_cue(writing, course, (struct wh_step){WH_STEP_AWAIT, .target = point})->number =
                0; /* its very first */
        }
    }
    WH_EACH (const struct wh_course, course, courses->all) {
        cue_known_waits(writing, course, stopped, joined);
        cue_unknown_waits(writing, course);
    }
    WH_EACH (const struct wh_course, course, courses->all)
        if (course != courses->main && course->thread->ended &&
            !g_hash_table_contains(joined, course))
            join_unawaited(writing, course, stopped);
}

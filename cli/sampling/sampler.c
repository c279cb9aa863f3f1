#include "cli/sampling/sampler.h"

#include "analysis/model/words.h"
#include "analysis/read/kept_notices.h"
#include "cli/clock.h"
#include "cli/sampling/survey.h"

enum {
    MOST_NOTICES = 16,
    /* A keyframe comes later in proportion, so as to keep to the tracer's rate. */
    ACTORS_IN_A_KEYFRAME = 64,
    /* One part in this many of a core is the most for all looks, for the thorough ones that tasks
     * and shared locks need, and for other thorough looks or surveys. */
    LOOKS_SHARE = 3,
    THOROUGH_SHARE = 10,
    EXTRAS_SHARE = 50,
};

static const uint64_t LOOK_EVERY_NS = 10 * WH_MILLISECOND_NS;
static const uint64_t DUMP_LOOK_EVERY_NS = 50 * WH_MILLISECOND_NS;
static const uint64_t ROUND_EVERY_NS = 100 * WH_MILLISECOND_NS;
static const uint64_t RAREST_KEYFRAME_NS = 500 * WH_MILLISECOND_NS;
static const uint64_t SURVEY_EVERY_NS = 350 * WH_MILLISECOND_NS;
static const uint64_t RAREST_TRY_NS = 2000 * WH_MILLISECOND_NS;
static const uint64_t LONGEST_DELAY_NS = 2000 * WH_MILLISECOND_NS;
/* A process that is this young may be about to become Python. */
static const double STARTING_S = 2;

struct tree_member {
    struct wh_proc proc;
    struct wh_sampled *sampled; /* NULL unless it is, or just was, a Python that can be read */
    bool is_over;               /* `sampled` can be looked at no more */
    bool is_listed, is_excused;
    uint64_t met_ns, try_due_ns, thorough_cost_ns;
    GError *refusal; /* of the last try to open it */
};

struct wh_sampler {
    struct wh_sampler_options options;
    struct wh_sink sink;
    struct wh_family *family;
    struct wh_surveyor *surveyor;
    GPtrArray *members; /* struct tree_member, parents first */
    GArray *notices;
    bool has_told_of_greenlets;
    uint64_t look_due_ns, round_due_ns, keyframe_due_ns, survey_due_ns;
};

static uint64_t now_ns(void)
{
    return wh_read_clock(CLOCK_MONOTONIC);
}

static uint64_t spent_ns(void)
{
    return wh_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static void free_member(void *pointer)
{
    struct tree_member *member = pointer;
    g_clear_pointer(&member->sampled, wh_sampled_free);
    g_clear_error(&member->refusal);
    g_free(member);
}

static struct tree_member *find_member(const struct wh_sampler *sampler, pid_t pid)
{
    WH_EACH (struct tree_member, member, sampler->members)
        if (member->proc.pid == pid)
            return member;
    return NULL;
}

/* Members */

static bool is_refused(const struct tree_member *member, enum wh_outside_error code)
{
    return g_error_matches(member->refusal, WH_OUTSIDE_ERROR, (int)code);
}

/* It is, or may be, a Python. */
static bool is_missed(const struct tree_member *member)
{
    return is_refused(member, WH_OUTSIDE_DENIED) || is_refused(member, WH_OUTSIDE_UNKNOWN_PYTHON);
}

static void excuse(struct wh_sampler *sampler, struct tree_member *member)
{
    if (member->is_excused || sampler->notices->len == MOST_NOTICES ||
        !wh_proc_is_alive(&member->proc))
        return;
    member->is_excused = true;
    struct wh_kept_notice notice = {
        "missing_processes", 1, true,
        g_strdup_printf("Process %d is missing, in whole or in part: %s", member->proc.pid,
                        member->refusal->message)};
    g_array_append_val(sampler->notices, notice);
}

static void stop_sampling(struct tree_member *member, enum wh_reason reason)
{
    if (member->sampled && member->sampled->keyframes)
        wh_sampled_tell(member->sampled,
                        (struct wh_keyframe_plan){.is_last = true, .reason = reason});
    g_clear_pointer(&member->sampled, wh_sampled_free);
    member->is_over = false;
}

/* One that runs no Python is tried ever more rarely. */
static void try_to_open(struct wh_sampler *sampler, struct tree_member *member)
{
    g_clear_error(&member->refusal);
    struct wh_outside *outside = wh_outside_open(member->proc.pid, &member->refusal);
    member->try_due_ns = now_ns() + MIN((now_ns() - member->met_ns) / 4, RAREST_TRY_NS);
    bool is_another = outside || is_refused(member, WH_OUTSIDE_NOT_PYTHON);
    if (is_another && wh_proc_is_alive(&member->proc))
        stop_sampling(member, WH_REASON_EXEC);
    if (is_missed(member))
        excuse(sampler, member);
    if (outside && !member->sampled) {
        const struct tree_member *parent = find_member(sampler, member->proc.parent);
        member->sampled = wh_sampled_new(outside, parent ? parent->sampled : NULL,
                                         sampler->options.verbatim, &sampler->sink);
    } else if (outside) {
        wh_outside_free(outside);
    }
}

static void update_members(struct wh_sampler *sampler)
{
    wh_family_update(sampler->family);
    WH_EACH_IN (const struct wh_proc, proc, sampler->family->members) {
        struct tree_member *member = find_member(sampler, proc->pid);
        if (!member) {
            member = g_memdup2(&(struct tree_member){*proc, .met_ns = now_ns()}, sizeof *member);
            g_ptr_array_add(sampler->members, member);
        }
        member->is_listed = member->proc.start == proc->start;
    }
    for (guint i = 0; i < sampler->members->len; i++) {
        struct tree_member *member = sampler->members->pdata[i];
        if (!member->is_listed) {
            stop_sampling(member, WH_REASON_EXIT);
            g_ptr_array_remove_index(sampler->members, i--);
            continue;
        }
        member->is_listed = false;
        if ((!member->sampled || member->is_over) && now_ns() >= member->try_due_ns)
            try_to_open(sampler, member);
    }
}

static bool is_sampled(const struct tree_member *member)
{
    return member->sampled && !member->is_over;
}

/* Looks */

/* A quick look sees no tasks, and no hold that only another process waits for. */
static bool is_thorough_due(const struct tree_member *member, bool some_share)
{
    const struct wh_sampled *sampled = member->sampled;
    uint64_t pause_ns = g_hash_table_size(sampled->tasks) || some_share
                            ? member->thorough_cost_ns * THOROUGH_SHARE
                            : MAX(member->thorough_cost_ns * EXTRAS_SHARE, ROUND_EVERY_NS);
    return now_ns() >= sampled->thorough_ns + pause_ns;
}

static bool awaits_what_is_shared(const struct wh_sampled *sampled)
{
    WH_EACH (const struct wh_sampled_actor, actor, sampled->actors)
        if (actor->wait.instance && actor->wait.instance->shared.inode &&
            actor->wait.op == WH_OP_ACQUIRE)
            return true;
    return false;
}

static void tell_of_greenlets(struct wh_sampler *sampler)
{
    if (sampler->has_told_of_greenlets || sampler->notices->len == MOST_NOTICES)
        return;
    sampler->has_told_of_greenlets = true;
    struct wh_kept_notice notice = {
        "unseen_greenlets", 1, false,
        g_strdup(
            "The program runs greenlets, as gevent does. From outside, only the one that is "
            "running is seen, and none of their waits. Start it with `whoheld run` to see those.")};
    g_array_append_val(sampler->notices, notice);
}

static void look_at(struct wh_sampler *sampler, struct tree_member *member, bool some_share)
{
    struct wh_sampled *sampled = member->sampled;
    enum wh_thoroughness thoroughness =
        sampler->options.is_dump || is_thorough_due(member, some_share) ? WH_THOROUGH_LOOK
                                                                        : WH_QUICK_LOOK;
    uint64_t before_ns = spent_ns();
    g_autoptr(wh_look) look = wh_outside_look(sampled->outside, thoroughness, NULL);
    member->is_over = !look;
    if (!look) {
        member->met_ns = member->try_due_ns = now_ns();
        return;
    }
    if (look->is_in_greenlet)
        tell_of_greenlets(sampler);
    wh_sampled_take(sampled, look, thoroughness);
    uint64_t cost_ns = spent_ns() - before_ns;
    sampled->process.tracer_cpu_ns += cost_ns;
    if (thoroughness == WH_THOROUGH_LOOK)
        member->thorough_cost_ns = cost_ns;
    if (!sampled->keyframes)
        wh_sampled_tell(sampled, (struct wh_keyframe_plan){0});
}

static void look_at_all(struct wh_sampler *sampler)
{
    bool some_share = false;
    WH_EACH (const struct tree_member, member, sampler->members)
        some_share |= is_sampled(member) && awaits_what_is_shared(member->sampled);
    WH_EACH (struct tree_member, member, sampler->members)
        if (is_sampled(member))
            look_at(sampler, member, some_share);
}

/* Keyframes */

static void tell_all(struct wh_sampler *sampler, struct wh_keyframe_plan plan)
{
    uint64_t before_ns = spent_ns();
    bool may_survey =
        plan.is_last || sampler->options.is_dump || now_ns() >= sampler->survey_due_ns;
    /* A dump is too brief to wait for a reason to note which relatives stand still. */
    bool has_begun = sampler->options.is_dump;
    if (has_begun)
        wh_surveyor_begin(sampler->surveyor, now_ns());
    guint actors = 0;
    WH_EACH (struct tree_member, member, sampler->members) {
        if (!member->sampled || !member->sampled->keyframes || (member->is_over && !plan.is_last))
            continue;
        bool surveys = may_survey && wh_depends_on_others(member->sampled);
        if (surveys && !has_begun)
            wh_surveyor_begin(sampler->surveyor, now_ns());
        has_begun |= surveys;
        g_autoptr(GArray) survey = surveys ? wh_survey(sampler->surveyor, member->proc.pid) : NULL;
        struct wh_keyframe_plan own = plan;
        own.survey = survey;
        own.with_positions &= !member->is_over;
        wh_sampled_tell(member->sampled, own);
        actors = MAX(actors, member->sampled->actors->len);
    }
    if (has_begun)
        sampler->survey_due_ns =
            now_ns() + MAX(SURVEY_EVERY_NS, (spent_ns() - before_ns) * EXTRAS_SHARE);
    uint64_t pause_ns = MIN(ROUND_EVERY_NS * (actors / ACTORS_IN_A_KEYFRAME), RAREST_KEYFRAME_NS);
    sampler->keyframe_due_ns = sampler->options.is_dump ? 0 : now_ns() + pause_ns;
}

/* As after Ctrl-Z. The next look then stands for all that time. */
static void note_lateness(struct wh_sampler *sampler, uint64_t late_ns)
{
    if (late_ns < LONGEST_DELAY_NS || sampler->notices->len == MOST_NOTICES)
        return;
    struct wh_kept_notice notice = {
        "sampler_late", 1, true,
        g_strdup_printf("whoheld could not look for %s, so that time is only guessed at.",
                        wh_duration(late_ns).text)};
    g_array_append_val(sampler->notices, notice);
}

gint64 wh_sampler_step(struct wh_sampler *sampler)
{
    uint64_t start_ns = now_ns(), before_ns = spent_ns();
    note_lateness(sampler, wh_minus(start_ns, sampler->look_due_ns ?: start_ns));
    bool is_round = start_ns >= sampler->round_due_ns;
    if (is_round) {
        sampler->round_due_ns = start_ns + ROUND_EVERY_NS - LOOK_EVERY_NS / 2;
        update_members(sampler);
    }
    look_at_all(sampler);
    if (is_round && start_ns >= sampler->keyframe_due_ns)
        tell_all(sampler, (struct wh_keyframe_plan){0});
    /* At even intervals, the looks could keep step with the program's own timers. */
    uint64_t interval_ns =
        sampler->options.is_dump
            ? DUMP_LOOK_EVERY_NS
            : MAX((uint64_t)((double)LOOK_EVERY_NS * g_random_double_range(0.5, 1.5)),
                  (spent_ns() - before_ns) * LOOKS_SHARE);
    sampler->look_due_ns = MAX(start_ns + interval_ns, now_ns());
    return (gint64)(sampler->look_due_ns / 1000);
}

bool wh_sampler_is_on(const struct wh_sampler *sampler)
{
    return sampler->members->len > 0;
}

void wh_sampler_repeat_all(struct wh_sampler *sampler)
{
    tell_all(sampler, (struct wh_keyframe_plan){.full = true});
}

void wh_sampler_finish(struct wh_sampler *sampler)
{
    update_members(sampler);
    look_at_all(sampler);
    tell_all(sampler, (struct wh_keyframe_plan){.is_last = true,
                                                .with_positions = sampler->options.is_dump});
}

GArray *wh_sampler_notices(const struct wh_sampler *sampler)
{
    return sampler->notices;
}

/* The start */

/* Fails with the most telling reason why none is sampled. */
static bool check_start(const struct wh_sampler *sampler, pid_t root, GError **error)
{
    const struct tree_member *worst = NULL;
    WH_EACH (const struct tree_member, member, sampler->members) {
        if (member->sampled)
            return true;
        if (member->refusal && (!worst || (is_missed(member) && !is_missed(worst))))
            worst = member;
    }
    if (worst)
        g_propagate_error(error, g_error_copy(worst->refusal));
    else
        wh_outside_explain_absence(root, error);
    return false;
}

static bool may_be_starting(const struct wh_sampler *sampler)
{
    bool may_be = false;
    WH_EACH (const struct tree_member, member, sampler->members) {
        if (member->sampled)
            return false;
        may_be |= !is_missed(member) && wh_proc_age(&member->proc) < STARTING_S;
    }
    return may_be;
}

static void clear_notice(void *notice)
{
    g_free(((struct wh_kept_notice *)notice)->message);
}

struct wh_sampler *wh_sampler_new(pid_t root, struct wh_sampler_options options,
                                  const struct wh_sink *sink, GError **error)
{
    g_autoptr(wh_sampler) sampler = g_new(struct wh_sampler, 1);
    /* top -H and htop show thread ids. */
    struct wh_family *family = wh_family_new(wh_proc_process_of(root), NULL);
    *sampler = (struct wh_sampler){options,
                                   *sink,
                                   family,
                                   wh_surveyor_new(family),
                                   g_ptr_array_new_with_free_func(free_member),
                                   .notices = WH_ARRAY_OF(struct wh_kept_notice)};
    g_array_set_clear_func(sampler->notices, clear_notice);
    update_members(sampler);
    for (gint64 patience = wh_deadline_in(STARTING_S);
         may_be_starting(sampler) && wh_ms_until(patience); update_members(sampler))
        g_usleep(LOOK_EVERY_NS / 1000);
    return check_start(sampler, root, error) ? g_steal_pointer(&sampler) : NULL;
}

void wh_sampler_free(struct wh_sampler *sampler)
{
    g_ptr_array_unref(sampler->members);
    wh_surveyor_free(sampler->surveyor);
    wh_family_free(sampler->family);
    g_array_unref(sampler->notices);
    g_free(sampler);
}

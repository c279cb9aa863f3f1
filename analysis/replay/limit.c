#include "analysis/replay/limit.h"

#include "analysis/findings/parties.h"
#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"

#include <math.h>

/* Of the run. What holds the path up for less is no limit. */
static const double LEAST_SHARE = 0.25;

enum limit_kind {
    /* These hold up threads that have work, and so are what a queue before them is waiting for. */
    LIMIT_LOCK,
    LIMIT_GIL,
    LIMIT_CORES,
    LIMIT_LOANS,

    LIMIT_WORKERS,
    LIMIT_ROOM,
    LIMIT_ITEMS,
    LIMIT_NONE,
};

static const struct {
    const char *kind, *words, *advice;
} limits[] = {
    [LIMIT_LOCK] = {"lock_contention", "threads would wait for it",
                    "Hold it for less time, or split it."},
    [LIMIT_GIL] = {"gil_contention", "threads would wait for it",
                   "Make the Python code cheaper, or run it in processes or without the GIL."},
    [LIMIT_CORES] = {"oversubscribed", "threads would wait for one",
                     "Compute less, or run it on more CPUs."},
    [LIMIT_LOANS] = {"pool_exhausted", "threads would wait to borrow from it",
                     "Make it larger, or give back sooner."},
    [LIMIT_WORKERS] = {"pool_exhausted", "work would wait for its workers",
                       "Make the work cheaper, or run more workers."},
    [LIMIT_ROOM] = {"queue_full", "a producer would wait for room in it",
                    "Make its consumers faster, or run more of them."},
    [LIMIT_ITEMS] = {"starved", "a consumer would wait for its items",
                     "Make its producers faster, or run more of them."},
};

struct limit {
    enum limit_kind kind;
    const struct wh_resource *resource;
    double time_ns;
    double from_ns; /* of its earliest leg so far */
};

static guint hash_haunt(const void *haunt)
{
    return g_direct_hash(((const struct wh_haunt *)haunt)->stack) * 31 +
           g_direct_hash(((const struct wh_haunt *)haunt)->thread);
}

static gboolean same_haunt(const void *first, const void *second)
{
    const struct wh_haunt *a = first, *b = second;
    return a->thread == b->thread && a->stack == b->stack && a->effort == b->effort;
}

static int longest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_haunt *)b)->time_ns, ((const struct wh_haunt *)a)->time_ns);
}

static double count_of(const struct wh_scene *scene, enum wh_effort effort)
{
    double count = 0;
    WH_EACH_IN (const struct wh_spot, spot, scene->spots)
        count += spot->effort == effort ? spot->count : 0;
    return count;
}

static void add_haunt(GArray *haunts, GHashTable *indices, struct wh_haunt haunt)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(indices, &haunt));
    if (known)
        WH_AT(haunts, wh_haunt, known - 1)->time_ns += haunt.time_ns;
    else
        g_hash_table_insert(indices, g_memdup2(&haunt, sizeof haunt),
                            GUINT_TO_POINTER(g_array_append_val(haunts, haunt)->len));
}

GArray *wh_haunts_on(const struct wh_script *script, const struct wh_change_set *change,
                     const GArray *path)
{
    g_autofree double(*times)[WH_EFFORTS] = g_malloc0_n(script->scenes->len + 1, sizeof *times);
    WH_EACH_IN (const struct wh_leg, leg, path)
        if (leg->type == WH_LEG_STEP && leg->step->type == WH_STEP_WORK)
            for (int effort = 0; effort < WH_EFFORTS; effort++)
                times[leg->step->target][effort] += leg->step->time_ns[effort];
    GArray *haunts = WH_ARRAY_OF(struct wh_haunt);
    g_autoptr(GHashTable) indices = g_hash_table_new_full(hash_haunt, same_haunt, g_free, NULL);
    for (guint i = script->scenes->len; i-- > 0;) {
        const struct wh_scene *scene = WH_AT(script->scenes, wh_scene, i);
        for (enum wh_effort effort = 0; effort < WH_EFFORTS && scene->thread; effort++) {
            double count = count_of(scene, effort);
            if (count <= 0 && scene->wider != WH_NO_INDEX)
                times[scene->wider][effort] += times[i][effort];
            WH_EACH_IN (const struct wh_spot, spot, scene->spots)
                if (spot->effort == effort && times[i][effort] > 0)
                    add_haunt(haunts, indices,
                              (struct wh_haunt){scene->thread, spot->stack, effort,
                                                times[i][effort] * spot->count / count *
                                                    (1 - wh_cut_at(change, spot->stack))});
        }
    }
    g_array_sort(haunts, longest_first);
    return haunts;
}

static enum limit_kind kind_of(const struct wh_leg *leg)
{
    if (leg->type == WH_LEG_STEP || !leg->resource)
        return LIMIT_NONE;
    if (leg->type == WH_LEG_BACKLOG)
        return LIMIT_WORKERS;
    /* A worker that waits for a job is idle, and the main thread waits for results. */
    if (!leg->step)
        return wh_has(leg->resource, WH_HAS_WORKERS) ? LIMIT_NONE : LIMIT_ITEMS;
    if (leg->step->type == WH_STEP_TAKE)
        return wh_is_lender(leg->resource) ? LIMIT_LOANS : LIMIT_LOCK;
    return leg->step->type == WH_STEP_PUT ? LIMIT_ROOM : LIMIT_NONE;
}

static struct limit *limit_for(GArray *all, enum limit_kind kind,
                               const struct wh_resource *resource)
{
    WH_EACH_IN (struct limit, limit, all)
        if (limit->kind == kind && limit->resource == resource)
            return limit;
    g_array_append_vals(all, &(struct limit){kind, resource, .from_ns = INFINITY}, 1);
    return WH_AT(all, limit, all->len - 1);
}

static const struct wh_resource *gil_of(const struct wh_process *process)
{
    WH_EACH (const struct wh_resource, resource, process->resources)
        if (wh_is_gil(resource))
            return resource;
    return NULL;
}

static struct limit worst_limit(const struct wh_script *script, const GArray *path,
                                double length_ns)
{
    g_autoptr(GArray) all = WH_ARRAY_OF(struct limit);
    double gil_wait_ns = 0, core_wait_ns = 0;
    WH_EACH_IN (const struct wh_leg, leg, path) {
        gil_wait_ns += leg->gil_wait_ns;
        core_wait_ns += leg->core_wait_ns;
        if (kind_of(leg) == LIMIT_NONE)
            continue;
        struct limit *limit = limit_for(all, kind_of(leg), leg->resource);
        limit->time_ns += MAX(MIN(leg->to_ns, limit->from_ns) - leg->from_ns, 0);
        limit->from_ns = MIN(limit->from_ns, leg->from_ns);
    }
    limit_for(all, LIMIT_GIL, gil_of(script->process))->time_ns = gil_wait_ns;
    limit_for(all, LIMIT_CORES, NULL)->time_ns = core_wait_ns;
    struct limit worst = {.kind = LIMIT_NONE};
    double most = 0;
    WH_EACH_IN (const struct limit, limit, all) {
        /* The wait for the GIL or a core is the path's own, and others run beside it. */
        double weight = limit->kind == LIMIT_GIL || limit->kind == LIMIT_CORES ? 2.5
                        : limit->kind == LIMIT_LOCK                            ? 2
                        : limit->kind == LIMIT_LOANS                           ? 1.5
                        : limit->kind == LIMIT_ITEMS                           ? 0.9
                                                                               : 1;
        if (limit->time_ns >= LEAST_SHARE * length_ns && limit->time_ns * weight > most) {
            most = limit->time_ns * weight;
            worst = *limit;
        }
    }
    return worst;
}

/* A new array of the legs that others waited for meanwhile. Names those as the victims. */
static GArray *legs_behind(const struct limit *limit, const GArray *path, struct wh_times *victims)
{
    GArray *legs = WH_ARRAY_OF(struct wh_leg);
    double from_ns = INFINITY;
    WH_EACH_IN (const struct wh_leg, leg, path) {
        double own_ns = limit->kind == LIMIT_GIL     ? leg->gil_wait_ns
                        : limit->kind == LIMIT_CORES ? leg->core_wait_ns
                                                     : 0;
        bool is_wait = kind_of(leg) == limit->kind && leg->resource == limit->resource;
        if (is_wait)
            from_ns = MIN(from_ns, leg->from_ns);
        if (own_ns > 0 || (is_wait && leg->type == WH_LEG_WAIT))
            wh_times_add(victims, &leg->thread->actor,
                         (uint64_t)(is_wait ? leg->to_ns - leg->from_ns : own_ns));
        if (limit->kind == LIMIT_NONE || own_ns > 0 || leg->to_ns > from_ns)
            g_array_append_vals(legs, leg, 1);
    }
    return legs;
}

/* Those at the line where the most time went. */
static void name_culprits(struct wh_parties *culprits, const GArray *haunts, bool only_computing)
{
    g_autoptr(GHashTable) sums = g_hash_table_new(wh_line_hash, wh_line_equal);
    const struct wh_stack *heaviest = NULL;
    gsize most = 0;
    WH_EACH_IN (const struct wh_haunt, haunt, haunts) {
        const struct wh_stack *line = wh_stack_user_frame(haunt->stack);
        if (!line || (only_computing && haunt->effort == WH_RESTING))
            continue;
        gsize sum = GPOINTER_TO_SIZE(g_hash_table_lookup(sums, line)) + (gsize)haunt->time_ns;
        g_hash_table_insert(sums, (void *)line, GSIZE_TO_POINTER(sum));
        heaviest = sum > most ? haunt->stack : heaviest;
        most = MAX(most, sum);
    }
    g_autoptr(wh_times) times = wh_times_new();
    WH_EACH_IN (const struct wh_haunt, haunt, haunts)
        if (heaviest &&
            wh_line_equal(wh_stack_user_frame(haunt->stack), wh_stack_user_frame(heaviest)))
            wh_times_add(times, &haunt->thread->actor, (uint64_t)haunt->time_ns);
    WH_EACH_IN (struct wh_party, party, times->parties) {
        party->stack = heaviest;
        g_array_append_vals(culprits->list, party, 1);
    }
    wh_rank_parties(culprits);
}

struct wh_finding *wh_find_limit(const struct wh_script *script, const struct wh_change_set *change,
                                 const GArray *path, uint64_t predicted_ns, char **sentence)
{
    double length_ns = path->len ? MAX(WH_AT(path, wh_leg, 0)->to_ns, 1) : 1;
    struct limit limit = worst_limit(script, path, length_ns);
    g_autoptr(wh_times) victims = wh_times_new();
    g_autoptr(GArray) legs = legs_behind(&limit, path, victims);
    g_autoptr(GArray) haunts = wh_haunts_on(script, change, legs);
    struct wh_finding *finding = wh_finding_new(NULL, script->process, limit.resource);
    name_culprits(&finding->culprits, haunts, limit.kind == LIMIT_GIL || limit.kind == LIMIT_CORES);
    g_autofree char *place = wh_at_place(&finding->culprits);
    if (limit.kind == LIMIT_NONE) {
        g_autofree char *names = wh_name_parties(&finding->culprits);
        *sentence = *place ? g_strdup_printf("Its own work would set its length then, above "
                                             "all that of %s%s.",
                                             names, place)
                           : g_strdup("Its own work would set its length then.");
        wh_finding_free(finding);
        return NULL;
    }
    double share = MIN(limit.time_ns / length_ns, 1);
    g_autofree char *name = limit.resource            ? wh_name_resource(limit.resource)
                            : limit.kind == LIMIT_GIL ? g_strdup("the GIL")
                                                      : g_strdup("the number of CPUs");
    finding->kind = limits[limit.kind].kind;
    finding->cost_ns = (uint64_t)(share * (double)predicted_ns);
    finding->summary = g_strdup_printf("Then %s would limit it: %s for %s of the run%s%s.", name,
                                       limits[limit.kind].words, wh_percent(share).text,
                                       *place ? ", most of all behind the work" : "", place);
    finding->advice = g_strdup(limits[limit.kind].advice);
    wh_choose_victims(finding, victims);
    *sentence = g_strdup(finding->summary);
    return finding;
}

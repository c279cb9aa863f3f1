#include "analysis/replay/gains.h"

#include "analysis/findings/findings.h"
#include "analysis/findings/rule.h"
#include "analysis/replay/prediction.h"

/* A report is to stay quick. `whatif` has room for more. */
enum {
    MOST_STEPS = 100000,
    MOST_GAINS = 6,
};

/* Of the run. Gains that are closer than this keep the order of their harm. */
static const double LEAST_DIFFERENCE = 0.05;

static uint32_t size_of(const struct wh_resource *pool)
{
    if (wh_has(pool, WH_HAS_WORKERS) || wh_has_slots(pool))
        return MIN(pool->capacity, G_MAXINT / 2);
    uint32_t consumers = 0;
    WH_EACH (const struct wh_usage, usage, pool->usages)
        consumers += usage->op == WH_OP_GET && usage->acquisitions;
    uint64_t all = wh_is_lender(pool) ? pool->queue.max_depth : consumers;
    return (uint32_t)MIN(all / MAX(pool->instances, 1), G_MAXINT / 2);
}

/* The obvious one. False if there is none. */
static bool choose_change(const struct wh_finding *finding, struct wh_change_set *change)
{
    const struct wh_resource *resource = finding->resource;
    g_autofree char *name = resource ? wh_name_resource(resource) : NULL;
    if (resource && wh_is_gil(resource) && !g_str_equal(finding->kind, "gc_pause")) {
        wh_change_drop_gil(change);
        return true;
    }
    if (resource && g_str_equal(finding->kind, "lock_contention")) {
        wh_change_drop_lock(change, resource);
        wh_change_say(change, "without %s", name);
        return wh_is_plain_lock(resource);
    }
    if (resource && g_str_equal(finding->kind, "pool_exhausted")) {
        struct wh_resizing twice = {resource, 2 * size_of(resource)};
        g_array_append_val(change->resizings, twice);
        wh_change_say(change, "with %u %s", twice.size,
                      wh_is_lender(resource) ? "to lend" : "workers");
        return twice.size;
    }
    if (!finding->culprits.list->len || (resource && resource->category == WH_CATEGORY_GIL) ||
        g_str_equal(finding->kind, "oversubscribed"))
        return false;
    const struct wh_stack *line = wh_stack_user_frame(wh_party_at(&finding->culprits, 0)->stack);
    if (!line || finding->activity == WH_DOING_WAIT)
        return false;
    g_autofree char *place = wh_frame_place(line);
    g_array_append_vals(change->speed_ups,
                        &(struct wh_speed_up){line->function->file, line->line, 0.5}, 1);
    wh_change_say(change, "with half the time at %s", place);
    return true;
}

static void add_gain(struct wh_finding *finding, const struct wh_prediction *prediction)
{
    finding->gain =
        (struct wh_gain){g_strdup(prediction->change), prediction->recorded_ns,
                         prediction->predicted_ns, prediction->low_ns, prediction->high_ns};
    double left = wh_share(prediction->predicted_ns, prediction->recorded_ns);
    if (left > 1 - LEAST_DIFFERENCE)
        wh_append(&finding->advice,
                  " A replay %s ends hardly any sooner, so only those who waited would gain.",
                  prediction->change);
    else
        wh_append(&finding->advice, " A replay %s takes %s instead of %s, a gain of %s.",
                  prediction->change, wh_duration(prediction->predicted_ns).text,
                  wh_duration(prediction->recorded_ns).text, wh_percent(1 - left).text);
}

static bool gains_more(const struct wh_finding *a, const struct wh_finding *b)
{
    return (double)a->gain.predicted_ns + LEAST_DIFFERENCE * (double)a->gain.recorded_ns <
           (double)b->gain.predicted_ns;
}

/* Those that have a gain change places only with one another. */
static void rank(GPtrArray *findings, const guint *places, guint count)
{
    void **all = findings->pdata;
    for (guint i = 1; i < count; i++) {
        for (guint j = i; j > 0 && gains_more(all[places[j]], all[places[j - 1]]); j--) {
            void *better = all[places[j]];
            all[places[j]] = all[places[j - 1]];
            all[places[j - 1]] = better;
        }
    }
}

void wh_predict_gains(const struct wh_recording *recording, GPtrArray *findings)
{
    g_autoptr(wh_replay) replay = NULL;
    guint places[MOST_GAINS], count = 0;
    for (guint i = 0, tried = 0; i < findings->len && tried < MOST_GAINS; i++) {
        struct wh_finding *finding = findings->pdata[i];
        g_autoptr(wh_change_set) change = wh_change_new();
        if (wh_is_bad_at_any_cost(finding->kind) || !choose_change(finding, change))
            continue;
        tried++;
        replay = replay ?: wh_replay_of(recording, findings, MOST_STEPS);
        g_autoptr(wh_prediction) prediction = wh_predict(replay, change);
        if (!prediction->refusal.kind) {
            add_gain(finding, prediction);
            places[count++] = i;
        }
    }
    rank(findings, places, count);
}

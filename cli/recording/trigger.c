#include "cli/recording/trigger.h"

#include "analysis/output/json.h"
#include "analysis/read/kept_notices.h"
#include "cli/clock.h"
#include "cli/message.h"
#include "cli/recording/flight.h"
#include "cli/recording/lookout.h"

static const double INTERVAL_S = 1, DEFAULT_GAP_S = 60, SAVING_S = 60;

enum {
    DEFAULT_MOST_SNAPSHOTS = 10
};

struct wh_trigger {
    struct wh_trigger_plan plan;
    char *output; /* absolute, or NULL */
    struct wh_lookout lookout;
    struct wh_errand saving;
    unsigned snapshots;
    bool has_failed; /* and said so, since the last glance that worked */

    /* Of the latest snapshot. */
    char *why, *deadlocks;
    uint64_t until_ns;
    gint64 next_allowed;
};

bool wh_trigger_is_wanted(const struct wh_trigger_plan *plan)
{
    const struct wh_thresholds *thresholds = &plan->thresholds;
    return thresholds->wait_ns || thresholds->request_ns || thresholds->lag_ns ||
           thresholds->deadlock;
}

static json_t *look_for_breach(const struct wh_glance *glance, void *argument, GError **error)
{
    const struct wh_trigger *trigger = argument;
    g_autoptr(wh_report) report = wh_glance_report(glance, glance->since_ns, error);
    if (!report)
        return NULL;
    /* What had passed its threshold by the last snapshot is in that one. */
    uint64_t within_ns =
        trigger->snapshots ? wh_minus(glance->until_ns, trigger->until_ns) : UINT64_MAX;
    struct wh_breach breach =
        wh_find_breach(report, &trigger->plan.thresholds, within_ns, trigger->deadlocks ?: "");
    json_t *digest =
        json_pack("{so ss}", "why", wh_json_text(breach.why), "deadlocks", breach.deadlocks);
    g_free(breach.why);
    g_free(breach.deadlocks);
    return digest;
}

struct wh_trigger *wh_trigger_new(const struct wh_trigger_plan *plan, const char *session,
                                  const char *store, const char *output)
{
    struct wh_trigger *trigger = g_new0(struct wh_trigger, 1);
    trigger->plan = *plan;
    trigger->plan.most_snapshots = plan->most_snapshots ?: DEFAULT_MOST_SNAPSHOTS;
    trigger->plan.gap_s = plan->gap_s > 0 ? plan->gap_s : DEFAULT_GAP_S;
    trigger->output = output ? g_canonicalize_filename(output, NULL) : NULL;
    trigger->lookout = (struct wh_lookout){.trace = {store, session},
                                           .interval_s = INTERVAL_S,
                                           .digest = look_for_breach,
                                           .argument = trigger,
                                           .due = wh_deadline_in(INTERVAL_S)};
    return trigger;
}

static json_t *save_snapshot(void *argument, GError **error)
{
    const struct wh_trigger *trigger = argument;
    g_autoptr(wh_folder) folder = wh_folder_claim_numbered(trigger->output, error);
    if (!folder || !wh_flight_snapshot(trigger->lookout.trace.session, folder, error))
        return NULL;
    g_autofree char *message =
        g_strconcat("This snapshot was taken for the trigger ", trigger->why, NULL);
    wh_kept_notices_add(folder->ctf, (struct wh_kept_notice){"trigger", 1, false, message});
    return json_pack("{so}", "path", wh_json_text(folder->path));
}

/* Frees the answer. One that failed counts too, or a full disk would be tried for ever. */
static void tell_of_snapshot(const struct wh_trigger *trigger, json_t *answer, const GError *error)
{
    if (answer)
        wh_say("trigger %s Snapshot %u of at most %u is in %s", trigger->why, trigger->snapshots,
               trigger->plan.most_snapshots, json_string_value(json_object_get(answer, "path")));
    else
        wh_say("trigger %s There is no snapshot of it: %s", trigger->why, error->message);
    if (trigger->snapshots == trigger->plan.most_snapshots)
        wh_say("the trigger has reached --max-snapshots, and is off. The recording goes on.");
    json_decref(answer);
}

static void fire(struct wh_trigger *trigger, const json_t *breach)
{
    g_free(trigger->why);
    g_free(trigger->deadlocks);
    trigger->why = g_strdup(json_string_value(json_object_get(breach, "why")));
    trigger->deadlocks = g_strdup(json_string_value(json_object_get(breach, "deadlocks")));
    trigger->until_ns = trigger->lookout.until_ns + WH_UNSETTLED_NS;
    trigger->next_allowed = wh_deadline_in(trigger->plan.gap_s);
    trigger->snapshots++;
    g_autoptr(GError) error = NULL;
    if (!wh_errand_start(&trigger->saving, save_snapshot, trigger, &error))
        tell_of_snapshot(trigger, NULL, error);
}

void wh_trigger_tend(struct wh_trigger *trigger)
{
    g_autoptr(GError) error = NULL;
    json_t *answer = NULL;
    if (wh_errand_has_ended(&trigger->saving, &answer, &error)) {
        tell_of_snapshot(trigger, answer, error);
        return;
    }
    json_auto_t *breach = NULL;
    if (trigger->saving.pid || trigger->snapshots == trigger->plan.most_snapshots ||
        !wh_lookout_tend(&trigger->lookout, &breach, &error))
        return;
    if (error && !trigger->has_failed)
        wh_say("the trigger has missed some of the recording: %s", error->message);
    trigger->has_failed = error != NULL;
    if (json_is_string(json_object_get(breach, "why")) && wh_ms_until(trigger->next_allowed) == 0)
        fire(trigger, breach);
}

void wh_trigger_free(struct wh_trigger *trigger)
{
    wh_errand_cancel(&trigger->lookout.errand);
    g_autoptr(GError) error = NULL;
    json_t *answer = NULL;
    if (wh_errand_await(&trigger->saving, SAVING_S, &answer, &error))
        tell_of_snapshot(trigger, answer, error);
    g_free(trigger->output);
    g_free(trigger->why);
    g_free(trigger->deadlocks);
    g_free(trigger);
}

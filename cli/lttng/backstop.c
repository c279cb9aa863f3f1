#include "cli/lttng/backstop.h"

#include "cli/lttng/call.h"

#include <lttng/lttng.h>

static int stop_on(struct lttng_condition *condition, const char *session, const char *cause)
{
    struct lttng_action *stop = lttng_action_stop_session_create();
    lttng_action_stop_session_set_session_name(stop, session);
    g_autofree char *name = g_strconcat(session, ":", cause, NULL);
    return wh_call_result(
        lttng_register_trigger_with_name(lttng_trigger_create(condition, stop), name));
}

int wh_backstop_at_size(const char *session, uint64_t bytes)
{
    struct lttng_condition *condition = lttng_condition_session_consumed_size_create();
    lttng_condition_session_consumed_size_set_session_name(condition, session);
    lttng_condition_session_consumed_size_set_threshold(condition, bytes);
    return stop_on(condition, session, "size");
}

int wh_backstop_after(const char *session, double seconds)
{
    /* A rotation is the only thing that the daemon does at a set time. */
    struct lttng_rotation_schedule *schedule = lttng_rotation_schedule_periodic_create();
    lttng_rotation_schedule_periodic_set_period(schedule, (uint64_t)(seconds * G_USEC_PER_SEC));
    if (lttng_session_add_rotation_schedule(session, schedule) != LTTNG_ROTATION_STATUS_OK)
        return -LTTNG_ERR_ROTATION_NOT_AVAILABLE;
    struct lttng_condition *condition = lttng_condition_session_rotation_completed_create();
    lttng_condition_session_rotation_set_session_name(condition, session);
    return stop_on(condition, session, "time");
}

void wh_backstop_remove(const char *session)
{
    g_autofree char *prefix = g_strconcat(session, ":", NULL);
    struct lttng_triggers *triggers = NULL;
    unsigned count = 0;
    if (lttng_list_triggers(&triggers) == LTTNG_OK)
        lttng_triggers_get_count(triggers, &count);
    for (unsigned i = 0; i < count; i++) {
        const struct lttng_trigger *trigger = lttng_triggers_get_at_index(triggers, i);
        const char *name = NULL;
        if (lttng_trigger_get_name(trigger, &name) == LTTNG_TRIGGER_STATUS_OK &&
            g_str_has_prefix(name, prefix))
            lttng_unregister_trigger(trigger);
    }
}

/* Keeps what ties a process to others: shared objects, joins and signals, and the latest survey. */
#include "analysis/model/ledger/take.h"

enum {
    MOST_SHARED = 1 << 16,
    MOST_CALLS = 1024,
};

static void take_shared(struct wh_ledger *ledger, const struct wh_shared_event *event)
{
    if (g_hash_table_size(ledger->shared) < MOST_SHARED ||
        wh_by_id(ledger->shared, event->instance))
        wh_add_by_id(ledger->shared, event->instance, g_memdup2(event, sizeof *event));
    else
        ledger->shared_dropped++;
}

static void take_call(GArray *calls, const struct wh_process_call_event *event)
{
    if (calls->len == 2 * MOST_CALLS)
        g_array_remove_range(calls, 0, MOST_CALLS);
    g_array_append_vals(calls, event, 1);
}

static void add_to_survey(GArray *survey, struct wh_event event)
{
    wh_copy_lists(&event);
    g_array_append_val(survey, event);
}

bool wh_family_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    GArray **survey = &ledger->next.survey;
    switch (event->type) {
    case WH_EVENT_shared:
        take_shared(ledger, &event->shared);
        return true;
    case WH_EVENT_process_call:
        take_call(ledger->process_calls, &event->process_call);
        return true;
    case WH_EVENT_survey:
        /* One with holes would make a relative seem to be gone. */
        if (ledger->whole) {
            g_clear_pointer(survey, g_array_unref);
            *survey = WH_ARRAY_OF(struct wh_event);
            g_array_set_clear_func(*survey, wh_free_lists);
            add_to_survey(*survey, *event);
        }
        return true;
    case WH_EVENT_relative:
        if (ledger->whole && *survey)
            add_to_survey(*survey, *event);
        return true;
    default:
        return false;
    }
}

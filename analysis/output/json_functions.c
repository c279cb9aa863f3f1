/* `functions --json`. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"
#include "analysis/output/stream.h"
#include "analysis/profile/listing.h"

static json_t *place_json(const struct wh_row *row)
{
    json_t *object =
        wh_json_frame(&(struct wh_stack){.function = row->function, .line = row->line});
    if (wh_is_builtin(row->function))
        WH_SET(object, "own", json_false());
    return object;
}

static json_t *callers_json(const struct wh_row *row, bool counted)
{
    json_t *list = json_array();
    WH_EACH (struct wh_caller, caller, row->callers) {
        json_t *object = place_json(caller->row);
        WH_SET(object, "ncalls", wh_json_number_if(counted, caller->calls));
        WH_SET(object, "primitive_calls", wh_json_number_if(counted, caller->primitive_calls));
        WH_SET(object, "self_ns", wh_json_number(caller->self_ns));
        WH_SET(object, "cumulative_ns", wh_json_number(caller->cumulative_ns));
        json_array_append_new(list, object);
    }
    return list;
}

static void set_part(json_t *object, const char *name, const char *ending, json_t *value)
{
    g_autofree char *key = g_strconcat(name, ending, NULL);
    WH_SET(object, key, value);
}

static void set_time(json_t *object, const char *name, const struct wh_time *time, bool counted)
{
    set_part(object, name, "_ns", wh_json_number(time->ns));
    set_part(object, name, "_by_state", counted ? json_null() : wh_json_states(time->state_ns));
    set_part(object, name, "_samples", wh_json_number_if(!counted, time->samples));
    set_part(object, name, "_corrected_ns", wh_json_number_if(counted, time->corrected_ns));
    set_part(object, name, "_uncertain",
             counted ? json_boolean(wh_is_uncertain(time)) : json_null());
    set_part(object, name, "_wait_ns", wh_json_number_if(counted, time->wait_ns));
}

static json_t *thread_json(const struct wh_thread *thread, const struct wh_role *role)
{
    json_t *object = wh_json_row_of(thread ? thread->process : NULL);
    WH_SET(object, "tid", wh_json_number_if(thread, thread ? thread->tid : 0));
    WH_SET(object, "thread", wh_json_text(thread ? thread->name : NULL));
    WH_SET(object, "task", wh_json_text(role ? role->actor.name : NULL));
    return object;
}

static json_t *row_json(const struct wh_row *row, const struct wh_profile *profile, bool counted)
{
    json_t *object = place_json(row);
    json_object_update_new(object, thread_json(profile->thread, profile->role));
    WH_SET(object, "ncalls", wh_json_number_if(counted, row->calls));
    WH_SET(object, "primitive_calls", wh_json_number_if(counted, row->primitive_calls));
    set_time(object, "self", &row->self, counted);
    set_time(object, "cumulative", &row->cumulative, counted);
    WH_SET(object, "callers", callers_json(row, counted));
    return object;
}

static json_t *counting_json(const struct wh_counting *counting)
{
    return json_pack("{sb sb sf sf}", "whole_run", counting->whole_run, "calibrated",
                     wh_is_calibrated(counting), "call_cost_ns", wh_whole_cost_ns(counting->python),
                     "builtin_call_cost_ns", wh_whole_cost_ns(counting->builtin));
}

static json_t *head_json(const struct wh_listing *listing)
{
    const struct wh_selection *selection = &listing->selection;
    json_t *states = json_array();
    for (int state = 0; state < WH_STATES; state++) {
        if (selection->states & WH_STATE_BIT(state))
            json_array_append_new(states, json_string(wh_state_name(state)));
    }
    json_t *threads = json_array();
    WH_EACH (struct wh_thread_stacks, stacks, listing->chosen)
        json_array_append_new(threads, thread_json(stacks->thread, stacks->role));
    uint64_t total_ns = 0;
    WH_EACH_IN (struct wh_listing_page, page, listing->pages)
        total_ns += page->profile->role && !selection->tasks ? 0 : page->profile->total_ns;

    json_t *object = json_pack("{si ss}", "format", WH_JSON_FORMAT, "source",
                               selection->counted ? "calls" : "samples");
    WH_SET(object, "caused", json_boolean(selection->caused));
    WH_SET(object, "states", states);
    WH_SET(object, "total_ns", wh_json_number(total_ns));
    WH_SET(object, "window", wh_json_window(listing->recording));
    WH_SET(object, "partial", json_boolean(listing->recording->partial));
    WH_SET(object, "notices", wh_json_notices(listing->recording));
    WH_SET(object, "counting",
           selection->counted ? counting_json(&listing->counting) : json_null());
    WH_SET(object, "overhead", wh_json_overhead(listing->recording));
    WH_SET(object, "threads", threads);
    return object;
}

/* Rows are written one at a time, a line each, so that memory stays small. */
bool wh_write_functions_json(const struct wh_listing *listing, FILE *stream, GError **error)
{
    json_auto_t *head = head_json(listing);
    wh_begin_output(stream);
    fputc('{', stream);
    json_dumpf(head, stream, JSON_EMBED | JSON_REAL_PRECISION(6));
    fputs(", \"functions\": [", stream);
    const char *separator = "\n  ";
    WH_EACH_IN (struct wh_listing_page, page, listing->pages) {
        WH_EACH (struct wh_row, row, page->rows) {
            json_auto_t *object = row_json(row, page->profile, listing->selection.counted);
            fputs(separator, stream);
            json_dumpf(object, stream, 0);
            separator = ",\n  ";
        }
    }
    fputs("\n]}\n", stream);
    return wh_flush_output(stream, error);
}

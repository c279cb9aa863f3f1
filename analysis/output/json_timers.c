/* A row of `timed` or `spans`. */
#include "analysis/model/each.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"

enum {
    MOST_ROWS = 64
};

static json_t *about_resource(const struct wh_tally *tally)
{
    json_t *object = wh_json_row_of(tally->resource->process);
    WH_SET(object, "kind", json_string(wh_kind_name(tally->resource->kind)));
    WH_SET(object, "name", wh_json_text(tally->resource->label));
    WH_SET(object, "time_ns", wh_json_number(tally->time_ns));
    return object;
}

static json_t *waits_of(const struct wh_timer *timer)
{
    json_t *rows = json_array();
    for (guint i = 0; i < MIN(timer->waits->len, MOST_ROWS); i++) {
        const struct wh_tally *tally = timer->waits->pdata[i];
        json_t *row = about_resource(tally);
        WH_SET(row, "op", json_string(wh_op_name(tally->op)));
        WH_SET(row, "count", wh_json_number(tally->count));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *culprits_of(const struct wh_timer *timer)
{
    json_t *rows = json_array();
    for (guint i = 0; i < MIN(timer->culprits->len, MOST_ROWS); i++) {
        const struct wh_tally *tally = timer->culprits->pdata[i];
        json_t *row = about_resource(tally);
        WH_SET(row, "thread", wh_json_actor_name(tally->actor));
        WH_SET(row, "cause", json_string(wh_cause_name(tally->cause)));
        WH_SET(row, "stack", wh_json_table_stack(tally->stack));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *slowest_of(const struct wh_timer *timer)
{
    json_t *rows = json_array();
    WH_EACH_IN (struct wh_timed, timed, timer->slowest) {
        json_t *row = wh_json_row_of(timed->thread->process);
        WH_SET(row, "thread", wh_json_text(timed->thread->name));
        WH_SET(row, "start_ns", wh_json_number(timed->start_ns));
        WH_SET(row, "duration_ns", wh_json_number(timed->duration_ns));
        WH_SET(row, "wait_ns", wh_json_number(timed->wait_ns));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *ranges_of(const struct wh_timer *timer)
{
    if (!timer->count)
        return json_null();
    return json_pack("{s[oo] s[oo]}", "median_ns", wh_json_number(timer->median_range.low_ns),
                     wh_json_number(timer->median_range.high_ns), "p99_ns",
                     wh_json_number(timer->p99_range.low_ns),
                     wh_json_number(timer->p99_range.high_ns));
}

json_t *wh_json_timer(const struct wh_timer *timer)
{
    json_t *object = json_object();
    WH_SET(object, "name", wh_json_text(timer->name));
    if (!timer->span) {
        const struct wh_function *function = timer->function;
        WH_SET(object, "matched", json_boolean(function));
        WH_SET(object, "file", wh_json_text(function ? function->file : NULL));
        WH_SET(object, "line", wh_json_number_if(function, function ? function->first_line : 0));
        WH_SET(object, "resumable", json_boolean(timer->resumable));
        WH_SET(object, "times_first",
               timer->times_first > 0 ? json_real(timer->times_first) : json_null());
    }
    WH_SET(object, "calls", wh_json_number(timer->calls));
    WH_SET(object, "primitive_calls", wh_json_number(timer->count));
    WH_SET(object, "unfinished", wh_json_number(timer->unfinished));
    WH_SET(object, "total_ns", wh_json_number(timer->total_ns));
    WH_SET(object, "mean_ns", wh_json_number_if(timer->count, timer->mean_ns));
    WH_SET(object, "median_ns", wh_json_number_if(timer->count, timer->median_ns));
    WH_SET(object, "stdev_ns", wh_json_number_if(timer->count, timer->stdev_ns));
    WH_SET(object, "min_ns", wh_json_number_if(timer->count, timer->min_ns));
    WH_SET(object, "max_ns", wh_json_number_if(timer->count, timer->max_ns));
    WH_SET(object, "p99_ns", wh_json_number_if(timer->count, timer->p99_ns));
    WH_SET(object, "range", ranges_of(timer));
    WH_SET(object, "time_ns", wh_json_states(timer->time_ns));
    WH_SET(object, "waits", waits_of(timer));
    WH_SET(object, "culprits", culprits_of(timer));
    WH_SET(object, "slowest", slowest_of(timer));
    return object;
}

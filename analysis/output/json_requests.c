/* The JSON of `whoheld requests`. */
#include "analysis/model/words.h"
#include "analysis/output/json.h"
#include "analysis/requests/digest.h"

static json_t *story_json(const GArray *story)
{
    json_t *parts = json_array();
    WH_EACH_IN (const struct wh_request_part, part, story) {
        json_t *culprits = json_array();
        WH_EACH_IN (const struct wh_request_culprit, culprit, part->culprits) {
            json_t *row = wh_json_culprit(&culprit->party);
            WH_SET(row, "doing", wh_json_text(culprit->syscall ? culprit->syscall->words : NULL));
            WH_SET(row, "through", wh_json_resource_name(culprit->through));
            json_array_append_new(culprits, row);
        }
        const char *state =
            part->state == WH_UNKNOWN_STATE ? "unknown" : wh_state_name(part->state);
        json_array_append_new(parts,
                              json_pack("{ss so sb sb so so}", "state", state, "resource",
                                        wh_json_resource_name(part->resource), "queued",
                                        part->delay == WH_IN_QUEUE, "loop_blocked",
                                        part->delay == WH_BEHIND_STEP, "time_ns",
                                        wh_json_number(part->time_ns), "culprits", culprits));
    }
    return parts;
}

json_t *wh_json_request_name(const struct wh_request_name *name)
{
    json_t *row = json_pack("{so ss}", "name", wh_json_text(name->name), "source",
                            wh_source_name(name->source));
    WH_SET(row, "count", wh_json_number(name->count));
    WH_SET(row, "total_ns", wh_json_number(name->total_ns));
    WH_SET(row, "median_ns", wh_json_number(name->median_ns));
    WH_SET(row, "p99_ns", wh_json_number(name->p99_ns));
    WH_SET(row, "max_ns", wh_json_number(name->max_ns));
    return row;
}

static json_t *names_json(const GArray *names)
{
    json_t *list = json_array();
    WH_EACH_IN (const struct wh_digest_name, each, names) {
        json_t *row = wh_json_request_name(each->name);
        WH_SET(row, "tail", story_json(each->tail));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *requests_json(const GArray *requests)
{
    json_t *list = json_array();
    WH_EACH_IN (const struct wh_digest_request, each, requests) {
        const struct wh_request *request = each->request;
        json_t *row = wh_json_row_of(request->actor->thread->process);
        WH_SET(row, "name", wh_json_text(request->name));
        WH_SET(row, "source", json_string(wh_source_name(request->source)));
        WH_SET(row, "thread", wh_json_actor_name(request->actor));
        WH_SET(row, "task", wh_json_task_name(request->actor));
        WH_SET(row, "start_ns", wh_json_number(request->start_ns));
        WH_SET(row, "duration_ns", wh_json_number(request->duration_ns));
        WH_SET(row, "parts", story_json(each->story));
        json_array_append_new(list, row);
    }
    return list;
}

bool wh_write_requests_json(const struct wh_digest *digest, FILE *stream, GError **error)
{
    const struct wh_recording *recording = digest->recording;
    json_auto_t *object =
        json_pack("{si so sb so so so so}", "format", WH_JSON_FORMAT, "window",
                  wh_json_window(recording), "partial", recording->partial, "notices",
                  wh_json_notices(recording), "names", names_json(digest->names), "requests",
                  requests_json(digest->slowest), "unfinished", requests_json(digest->unfinished));
    return wh_json_write(object, stream, error);
}

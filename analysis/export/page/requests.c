#include "analysis/export/page/page.h"

#include "analysis/model/words.h"
#include "analysis/requests/digest.h"
#include "analysis/requests/telling.h"

enum {
    MOST_NAMES = 40,
    SLOWEST_OF_A_NAME = 5,
    MOST_UNFINISHED = 20,
};

static json_t *story_json(struct wh_page *page, const GArray *story)
{
    json_t *parts = json_array();
    WH_EACH_IN (const struct wh_request_part, part, story) {
        const struct wh_request_culprit *culprit = wh_worst_culprit(part, false);
        g_autofree char *words = wh_describe_part(part);
        json_array_append_new(
            parts, json_pack("{so si so sI}", "time_ns", wh_json_number(part->time_ns), "state",
                             part->state == WH_UNKNOWN_STATE ? -1 : (int)part->state, "words",
                             wh_json_text(words), "stack",
                             wh_page_quoted_stack(page, culprit ? culprit->party.stack : NULL)));
    }
    return parts;
}

static json_t *request_json(struct wh_page *page, const struct wh_request *request,
                            const GArray *story)
{
    return json_pack("{so sI so so so}", "name", wh_json_text(request->name), "actor",
                     wh_page_actor(page, request->actor), "duration_ns",
                     wh_json_number(request->duration_ns), "parts", story_json(page, story),
                     "focus", wh_page_add_focus(page, wh_focus_of_request(request, story)));
}

static json_t *name_json(struct wh_page *page, const struct wh_digest_name *each)
{
    const struct wh_request_name *name = each->name;
    json_t *slowest = json_array();
    for (guint i = 0; i < MIN(name->examples->len, SLOWEST_OF_A_NAME); i++) {
        const struct wh_request *request = &g_array_index(name->examples, struct wh_request, i);
        g_autoptr(GArray) story = wh_story_of(request);
        json_array_append_new(slowest, request_json(page, request, story));
    }
    json_t *row = wh_json_request_name(name);
    WH_SET(row, "slow_ns", wh_json_number(each->slow_ns));
    WH_SET(row, "tail", wh_has_tail(each) ? story_json(page, each->tail) : json_array());
    WH_SET(row, "slowest", slowest);
    return row;
}

json_t *wh_page_requests(struct wh_page *page)
{
    g_autoptr(wh_digest) digest = wh_digest_new(
        page->report->recording, &(struct wh_digest_options){.slowest = MOST_UNFINISHED});
    json_t *names = json_array(), *unfinished = json_array();
    for (guint i = 0; i < MIN(digest->names->len, MOST_NAMES); i++)
        json_array_append_new(
            names, name_json(page, &g_array_index(digest->names, struct wh_digest_name, i)));
    WH_EACH_IN (const struct wh_digest_request, each, digest->unfinished)
        json_array_append_new(unfinished, request_json(page, each->request, each->story));
    if (digest->names->len > MOST_NAMES)
        wh_page_say_merged(page, "Of %s names of requests, the %d with the most time are listed.",
                           wh_count(digest->names->len).text, MOST_NAMES);
    if (digest->all_unfinished > MOST_UNFINISHED)
        wh_page_say_merged(page, "Of %s unfinished requests, the %d oldest are listed.",
                           wh_count(digest->all_unfinished).text, MOST_UNFINISHED);
    return json_pack("{so so}", "names", names, "unfinished", unfinished);
}

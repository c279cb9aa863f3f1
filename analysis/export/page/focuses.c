#include "analysis/export/page/page.h"

json_t *wh_page_add_focus(struct wh_page *page, struct wh_focus focus)
{
    g_array_append_val(page->focuses, focus);
    return json_integer(page->focuses->len - 1);
}

/* NULL if the actor has none. */
static const struct wh_lane *lane_of(const struct wh_page *page, const struct wh_actor *actor)
{
    if (!g_hash_table_contains(page->detail.actors, actor))
        return NULL;
    const struct wh_timeline *timeline = page->timelines->pdata[actor->thread->process->index];
    WH_EACH (const struct wh_lane, lane, timeline->lanes)
        if (lane->actor == actor)
            return lane;
    return NULL;
}

json_t *wh_page_focuses(struct wh_page *page)
{
    json_t *list = json_array();
    WH_EACH_IN (const struct wh_focus, focus, page->focuses) {
        json_t *actors = json_array();
        WH_EACH_IN (const struct wh_focus_actor, who, focus->actors) {
            const struct wh_lane *lane = lane_of(page, who->actor);
            if (lane)
                json_array_append_new(actors, WH_ROW(wh_page_actor(page, who->actor),
                                                     wh_wait_in_focus(focus, who, lane)));
        }
        json_array_append_new(list,
                              json_pack("{so so so}", "start", wh_json_number(focus->start_ns),
                                        "end", wh_json_number(focus->start_ns + focus->duration_ns),
                                        "actors", actors));
    }
    return list;
}

#include "analysis/replay/critical_path.h"

#include "analysis/export/page/page.h"
#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"
#include "analysis/picture/budget.h"

enum {
    MOST_PARTS = 100,
    MOST_LEGS = 10000,
};

/* The state whose colour it has, or -1. */
static int state_of(const struct wh_path_line *line)
{
    const struct wh_resource *resource = line->resource;
    if (resource && resource->category == WH_CATEGORY_GIL)
        return WH_GIL_WAIT;
    if (resource)
        return (int)wh_state_of_wait(resource, wh_take_op(resource));
    if (g_str_equal(line->state, "running"))
        return WH_GIL_HELD;
    return g_str_equal(line->state, "blocked") ? WH_BLOCKED : -1;
}

static json_t *part_json(struct wh_page *page, const struct wh_path_line *line)
{
    const GArray *actors = line->actors.list;
    g_autofree char *doing = wh_describe_path_line(line);
    g_autofree char *names = wh_name_parties(&line->actors);
    g_autofree char *place =
        line->stack ? wh_frame_describe(wh_stack_user_frame(line->stack)) : NULL;
    g_autofree char *words = g_strconcat(actors->len ? names : "", actors->len ? ", " : "", doing,
                                         place ? " at " : "", place, NULL);
    return json_pack("{so si so sI}", "time_ns", wh_json_number(line->time_ns), "state",
                     state_of(line), "words", wh_json_text(words), "stack",
                     wh_page_quoted_stack(page, line->stack));
}

static json_t *legs_json(struct wh_page *page, const GArray *legs)
{
    g_autoptr(GArray) lengths = WH_ARRAY_OF(uint64_t);
    WH_EACH_IN (const struct wh_path_leg, leg, legs)
        g_array_append_vals(lengths, &(uint64_t){leg->end_ns - leg->start_ns}, 1);
    uint64_t least_ns = wh_least_kept(lengths, MOST_LEGS);
    if (least_ns)
        wh_page_say_merged(page, "Legs of the critical path of %s or less are not drawn.",
                           wh_duration(least_ns).text);
    struct wh_page_periods rows = {.list = json_array()};
    for (guint left = legs->len; left; left--) {
        const struct wh_path_leg *leg = &g_array_index(legs, struct wh_path_leg, left - 1);
        if (leg->end_ns - leg->start_ns >= least_ns)
            WH_EXTEND(wh_page_add_period(&rows, leg->start_ns, leg->end_ns, false),
                      wh_page_actor(page, &leg->thread->actor));
    }
    return rows.list;
}

/* That of a single thread is only its profile. */
json_t *wh_page_critical_path(struct wh_page *page)
{
    const struct wh_critical_path *path = page->report->critical_path;
    if (!path || path->process->threads->len < 2)
        return json_null();
    json_t *parts = json_array();
    WH_EACH_IN (const struct wh_path_line, line, path->lines)
        if (line->time_ns && json_array_size(parts) < MOST_PARTS)
            json_array_append_new(parts, part_json(page, line));
    return json_pack("{si so so so so}", "process", (int)path->process->index, "time_ns",
                     wh_json_number(path->time_ns), "parts", parts, "bystanders",
                     wh_page_parties(page, &path->bystanders), "legs", legs_json(page, path->legs));
}

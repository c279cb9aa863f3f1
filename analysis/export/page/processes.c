/* Each process's figures and lanes. */
#include "analysis/export/page/page.h"

#include "analysis/model/verdict.h"
#include "analysis/model/words.h"
#include "analysis/picture/holders.h"

static json_t *process_json(struct wh_page *page, const struct wh_timeline *timeline,
                            struct wh_holders *holders)
{
    static const char *const verdicts[] = {
        [WH_GIL_DISABLED] = "disabled",
        [WH_GIL_UNCONTENDED] = "uncontended",
        [WH_GIL_LIGHTLY_CONTENDED] = "lightly contended",
        [WH_GIL_CONTENDED] = "contended",
        [WH_GIL_SATURATED] = "saturated",
    };
    struct wh_verdict verdict = wh_verdict_of(timeline->process);
    json_t *row = wh_json_process(timeline->process);
    WH_SET(row, "gil", json_string(verdicts[verdict.gil]));
    WH_SET(row, "gil_held_share", json_real(verdict.held_share));
    WH_SET(row, "lacked_cores", json_boolean(verdict.lacked_cores));
    wh_page_add_actor_lanes(page, timeline, holders, row);
    wh_page_add_resource_lanes(page, timeline, row);
    return row;
}

static void say_what_was_merged(struct wh_page *page, const uint64_t left_out[WH_EXAMPLE_TYPES],
                                uint64_t timed_left_out, uint64_t threads)
{
    static const char *const fates[WH_EXAMPLE_TYPES][2] = {
        [WH_EXAMPLE_STRETCH] = {"stretches", "are merged into the mixes"},
        [WH_EXAMPLE_WAIT] = {"waits", "are in the totals, but cannot be chosen"},
        [WH_EXAMPLE_HOLD] = {"holds", "are not drawn"},
        [WH_EXAMPLE_GC] = {"collections", "are not drawn"},
    };
    for (int type = 0; type < WH_EXAMPLE_TYPES; type++) {
        if (left_out[type])
            wh_page_say_merged(page, "%s %s of %s or less %s.", wh_count(left_out[type]).text,
                               fates[type][0], wh_duration(page->detail.least_ns[type]).text,
                               fates[type][1]);
    }
    if (timed_left_out)
        wh_page_say_merged(page, "%s spans and timed calls of %s or less are not drawn.",
                           wh_count(timed_left_out).text,
                           wh_duration(page->detail.least_timed_ns).text);
    if (page->detail.stride > 1)
        wh_page_say_merged(page, "Each mix merges %u readings of a thread's totals.",
                           page->detail.stride);
    guint shown = 0, shown_tasks = 0, tasks = 0;
    WH_EACH_VALUE (const struct wh_actor, actor, page->detail.actors)
        ++*(actor->role ? &shown_tasks : &shown);
    WH_EACH (const struct wh_process, process, page->report->recording->processes)
        WH_EACH (const struct wh_role, role, process->roles)
            WH_EACH (const struct wh_actor, actor, role->actors)
                tasks += actor->measured;
    if (shown_tasks < tasks)
        wh_page_say_merged(page, "Of %s lanes of tasks, %s are drawn.", wh_count(tasks).text,
                           wh_count(shown_tasks).text);
    if (shown < threads)
        wh_page_say_merged(page, "Of %s threads, the %s most active have a lane and a row.",
                           wh_count(threads).text, wh_count(shown).text);
}

json_t *wh_page_processes(struct wh_page *page)
{
    json_t *rows = json_array();
    uint64_t left_out[WH_EXAMPLE_TYPES] = {0};
    uint64_t timed_left_out = 0, threads = 0;
    g_autoptr(wh_holders) holders = wh_holders_new(page->timelines);
    WH_EACH (const struct wh_timeline, timeline, page->timelines) {
        json_array_append_new(rows, process_json(page, timeline, holders));
        timed_left_out += timeline->timed_left_out;
        threads += timeline->process->threads->len;
        for (int type = 0; type < WH_EXAMPLE_TYPES; type++)
            left_out[type] += timeline->left_out[type];
    }
    say_what_was_merged(page, left_out, timed_left_out, threads);
    return rows;
}

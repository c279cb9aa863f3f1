/* What is drawn: mixes, the holds behind a wait, and slices. */
#include "analysis/picture/holders.h"
#include "analysis/picture/slices.h"
#include "tests/unit/feed.h"

enum {
    WAITER = 1,
    FIRST,
    SECOND,
    GIL = 1,
    LOCK,
};

#define BETWEEN(from_ms, to_ms) \
    .start_ns = BOOT_NS + MS * (from_ms), .duration_ns = MS * ((to_ms) - (from_ms))

/* In 100 ms, "waiter" waits for a lock from 20 to 70, the last 5 of them for the GIL. */
static struct wh_report *record(void)
{
    struct feed feed = feed_new(&(struct wh_analysis_options){.keep_timeline = true});
    feed_start(&feed, (const char *[]){"waiter", "first", "second", NULL});
    FEED(&feed, resource, .resource = GIL, .kind = WH_KIND_GIL);
    FEED(&feed, resource, .resource = LOCK, .kind = WH_KIND_LOCK, .name = "lock");
    for (uint32_t thread = WAITER; thread <= SECOND; thread++)
        TOTALS(&feed, .thread = thread);
    feed_end(&feed, WH_REASON_PERIODIC);

    feed_begin(&feed, 100, false);
    TOTALS(&feed, .thread = WAITER, .gil_held_ns = 10 * MS, .gil_wait_ns = 5 * MS,
           .lock_wait_ns = 45 * MS);
    TOTALS(&feed, .thread = FIRST);
    TOTALS(&feed, .thread = SECOND);
    FEED(&feed, stretch, .thread = SECOND, .state = WH_BLOCKED, .start_ns = BOOT_NS - 30 * MS,
         .duration_ns = 35 * MS);
    FEED(&feed, stretch, .thread = WAITER, .state = WH_LOCK_WAIT, BETWEEN(20, 65));
    FEED(&feed, wait, .thread = WAITER, .resource = LOCK, .instance = 7, .state = WH_LOCK_WAIT,
         BETWEEN(20, 70));
    FEED(&feed, wait, .thread = WAITER, .resource = GIL, .state = WH_GIL_WAIT, BETWEEN(65, 70));
    FEED(&feed, hold, .thread = SECOND, .resource = LOCK, .instance = 7, BETWEEN(2, 8));
    FEED(&feed, hold, .thread = FIRST, .resource = LOCK, .instance = 7, BETWEEN(10, 40));
    FEED(&feed, hold, .thread = SECOND, .resource = LOCK, .instance = 7, BETWEEN(41, 64));
    FEED(&feed, hold, .thread = FIRST, .resource = LOCK, .instance = 8, BETWEEN(45, 68));
    FEED(&feed, hold, .thread = FIRST, .resource = LOCK, .instance = 7, BETWEEN(80, 90));
    feed_end(&feed, WH_REASON_EXIT);
    return feed_report(&feed);
}

static void wait_leads_to_the_holds_of_its_instance_meanwhile(G_GNUC_UNUSED void **state)
{
    g_autoptr(wh_report) report = record();
    g_autoptr(wh_timeline) timeline =
        wh_timeline_new(first_process(report), &(struct wh_detail){0});
    const struct wh_lane *lane = timeline->lanes->pdata[0];
    const struct wh_bar *wait = &g_array_index(lane->waits, struct wh_bar, 0);
    struct wh_hold_range range = wh_holds_during(timeline, &wait->example);
    const struct wh_bar *holds = &g_array_index(timeline->holds, struct wh_bar, range.first);
    assert_int_equal(range.end - range.first, 2);
    assert_int_equal(holds[0].example.start_ns, 10 * MS);
    assert_int_equal(holds[1].example.start_ns, 41 * MS);
    assert_ptr_equal(wh_last_hold_of(timeline, wait), &holds[1]);

    g_autoptr(GPtrArray) timelines = g_ptr_array_new();
    g_ptr_array_add(timelines, timeline);
    g_autoptr(wh_holders) holders = wh_holders_new(timelines);
    g_autoptr(GArray) list = wh_holders_of(holders, &wait->example);
    const struct wh_holder *holder = (const void *)list->data;
    assert_int_equal(list->len, 2);
    assert_true(holder[0].longest == &holds[1] && holder[0].time_ns == 23 * MS);
    assert_true(holder[1].longest == &holds[0] && holder[1].time_ns == 20 * MS);
    assert_ptr_equal(wh_kept_waiting_by(holders, &holds[0])->actor, lane->actor);
    assert_null(wh_kept_waiting_by(holders, &holds[2]));
}

static void mix_is_what_the_kept_stretches_leave(G_GNUC_UNUSED void **state)
{
    g_autoptr(wh_report) report = record();
    for (uint64_t merged = 0; merged <= 1; merged++) {
        struct wh_detail detail = {.least_ns[WH_EXAMPLE_STRETCH] = merged * 50 * MS};
        g_autoptr(wh_timeline) timeline = wh_timeline_new(first_process(report), &detail);
        const struct wh_lane *lane = timeline->lanes->pdata[0];
        const struct wh_mix *mix = &g_array_index(lane->mixes, struct wh_mix, 0);
        assert_int_equal(timeline->left_out[WH_EXAMPLE_STRETCH], merged * 2);
        assert_int_equal(mix->time_ns[WH_LOCK_WAIT], merged * 45 * MS);
        assert_int_equal(mix->time_ns[WH_GIL_HELD], 10 * MS);
        assert_int_equal(mix->time_ns[WH_BLOCKED], 40 * MS);
    }
}

static void slices_invent_no_event(G_GNUC_UNUSED void **state)
{
    g_autoptr(wh_report) report = record();
    g_autoptr(wh_timeline) timeline =
        wh_timeline_new(first_process(report), &(struct wh_detail){0});
    g_autoptr(GArray) slices = wh_slice_lane(timeline->lanes->pdata[0]);
    const struct wh_slice *slice = (const void *)slices->data;
    assert_int_equal(slices->len, 4);
    assert_true(slice[0].mix && slice[0].end_ns == 20 * MS);
    assert_true(slice[1].state == WH_LOCK_WAIT && slice[1].wait && slice[1].end_ns == 65 * MS);
    assert_true(slice[2].state == WH_GIL_WAIT && slice[2].wait && slice[2].end_ns == 70 * MS);
    assert_true(slice[3].mix && slice[3].end_ns == 100 * MS);

    g_autoptr(GArray) idle = wh_slice_lane(timeline->lanes->pdata[1]);
    slice = (const void *)idle->data;
    assert_true(idle->len == 1 && !slice->mix && slice->state == WH_BLOCKED);
}

static void stretch_from_before_the_recording_keeps_its_end(G_GNUC_UNUSED void **state)
{
    g_autoptr(wh_report) report = record();
    const struct wh_example *first = (const void *)first_process(report)->timeline->data;
    assert_int_equal(first->start_ns, 0);
    assert_int_equal(first->duration_ns, 5 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wait_leads_to_the_holds_of_its_instance_meanwhile),
        cmocka_unit_test(mix_is_what_the_kept_stretches_leave),
        cmocka_unit_test(slices_invent_no_event),
        cmocka_unit_test(stretch_from_before_the_recording_keeps_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

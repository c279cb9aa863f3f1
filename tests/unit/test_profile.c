/* Flat profiles, from figures chosen so that every result is known. */
#include "analysis/model/overhead.h"
#include "analysis/profile/profile.h"
#include "tests/unit/feed.h"

enum {
    OUTER = 2,
    INNER,
    BUILTIN,
};

static struct feed start(void)
{
    struct feed feed = feed_new(NULL);
    feed_start(&feed, (const char *[]){"main", NULL});
    feed_frame(&feed, OUTER, 0, "app.py", 1, "outer");
    feed_frame(&feed, INNER, OUTER, "app.py", 5, "inner");
    feed_frame(&feed, BUILTIN, 0, "~", 0, "<built-in method len>");
    TOTALS(&feed, .thread = 1);
    feed_end(&feed, WH_REASON_PERIODIC);
    feed_begin(&feed, 1000, false);
    TOTALS(&feed, .thread = 1, .gil_held_ns = 600 * MS, .lock_wait_ns = 100 * MS);
    return feed;
}

static struct wh_profile *profile_of(const struct wh_report *report, struct wh_selection selection)
{
    g_autoptr(GPtrArray) chosen = wh_select_stacks(report->recording, &selection, NULL);
    return wh_profile_new((struct wh_thread_stacks **)chosen->pdata, chosen->len, &selection);
}

static struct wh_row row_named(const struct wh_profile *profile, const char *name)
{
    WH_EACH (struct wh_row, row, profile->rows) {
        if (g_str_equal(row->function->name, name))
            return *row;
    }
    fail_msg("no row for %s", name);
    return (struct wh_row){0};
}

static void samples_divide_the_exact_time(void **state G_GNUC_UNUSED)
{
    struct feed feed = start();
    FEED(&feed, sample, .thread = 1, .stack = OUTER, .state = WH_GIL_HELD, .time_ns = 10 * MS);
    FEED(&feed, sample, .thread = 1, .stack = INNER, .state = WH_GIL_HELD, .time_ns = 20 * MS);
    FEED(&feed, sample, .thread = 1, .stack = INNER, .state = WH_BLOCKED, .time_ns = 10 * MS);
    feed_end(&feed, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    g_autoptr(wh_profile) profile =
        profile_of(report, (struct wh_selection){.states = WH_EVERY_STATE});

    assert_int_equal(profile->total_ns, 1000 * MS);
    assert_int_equal(row_named(profile, "outer").self.ns, 200 * MS);
    assert_int_equal(row_named(profile, "outer").cumulative.ns, 900 * MS);
    assert_int_equal(row_named(profile, "inner").self.state_ns[WH_GIL_HELD], 400 * MS);
    assert_int_equal(row_named(profile, "<not sampled>").self.state_ns[WH_LOCK_WAIT], 100 * MS);
}

static void counting_is_taken_out_where_it_landed(void **state G_GNUC_UNUSED)
{
    struct feed feed = start();
    FEED(&feed, call_cost, .inner_ps = 20000, .outer_ps = 30000, .builtin_inner_ps = 10000,
         .builtin_outer_ps = 5000);
    FEED(&feed, call_tally, .thread = 1, .function = OUTER, .calls = 1, .primitive_calls = 1,
         .self_ns = 200 * MS, .self_wait_ns = 100 * MS, .total_ns = 300 * MS,
         .total_wait_ns = 100 * MS, .nested_calls = 3000000, .nested_builtin_calls = 2000000);
    for (int half = 0; half < 2; half++)
        FEED(&feed, call_tally, .thread = 1, .caller = OUTER, .function = INNER, .calls = 500000,
             .primitive_calls = 500000, .self_ns = 35 * MS, .total_ns = 35 * MS);
    FEED(&feed, call_tally, .thread = 1, .caller = OUTER, .function = BUILTIN, .calls = 2000000,
         .primitive_calls = 2000000, .self_ns = 30 * MS, .total_ns = 30 * MS);
    feed_end(&feed, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    struct wh_selection selection = {.states = WH_EVERY_STATE, .counted = true};
    g_autoptr(wh_profile) profile = profile_of(report, selection);

    assert_int_equal(row_named(profile, "inner").calls, 1000000);
    assert_int_equal(row_named(profile, "inner").self.corrected_ns, 50 * MS);
    assert_int_equal(row_named(profile, "<built-in method len>").self.corrected_ns, 10 * MS);
    assert_int_equal(row_named(profile, "outer").self.corrected_ns, 160 * MS - 20);
    assert_int_equal(row_named(profile, "outer").cumulative.corrected_ns, 220 * MS - 20);
    assert_int_equal(wh_overhead_of(report->recording).calls_ns, 80 * MS + 50);

    selection.states &= ~WH_WAIT_STATES;
    g_autoptr(wh_profile) working = profile_of(report, selection);
    assert_int_equal(row_named(working, "outer").self.ns, 100 * MS);
    assert_int_equal(row_named(working, "outer").cumulative.corrected_ns, 120 * MS - 20);
}

static void a_tally_can_give_its_own_cost(void **state G_GNUC_UNUSED)
{
    struct feed feed = start();
    FEED(&feed, call_cost, .inner_ps = 20000, .outer_ps = 30000, .in_tallies = true);
    FEED(&feed, call_tally, .thread = 1, .function = OUTER, .calls = 1, .primitive_calls = 1,
         .self_ns = 200 * MS, .total_ns = 300 * MS, .self_cost_ns = 50 * MS,
         .self_off_core_ns = 10 * MS, .total_cost_ns = 75 * MS);
    FEED(&feed, call_tally, .thread = 1, .caller = OUTER, .function = INNER, .calls = 1000000,
         .primitive_calls = 1000000, .self_ns = 100 * MS, .total_ns = 100 * MS,
         .self_cost_ns = 25 * MS, .total_cost_ns = 25 * MS);
    feed_end(&feed, WH_REASON_EXIT);
    g_autoptr(wh_report) report = feed_report(&feed);
    struct wh_selection selection = {.states = WH_EVERY_STATE, .counted = true};
    g_autoptr(wh_profile) profile = profile_of(report, selection);

    assert_int_equal(row_named(profile, "inner").self.corrected_ns, 75 * MS);
    assert_int_equal(row_named(profile, "outer").self.corrected_ns, 150 * MS);
    assert_int_equal(row_named(profile, "outer").cumulative.corrected_ns, 225 * MS);
    assert_int_equal(wh_overhead_of(report->recording).calls_ns, 65 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_divide_the_exact_time),
        cmocka_unit_test(counting_is_taken_out_where_it_landed),
        cmocka_unit_test(a_tally_can_give_its_own_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

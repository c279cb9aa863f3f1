/* Stopwatches, histogram buckets and shortened text. */
#include "probes/buckets.h"
#include "tests/unit/tracer/unit.h"
#include "tracer/base/stopwatch.h"
#include "tracer/state/text.h"

#include <string.h>

static void a_stopwatch_adds_closed_and_open_intervals(UNUSED void **state)
{
    /* The host's uptime may pass 56 bits, before an interval or during one. */
    const uint64_t origins[] = {0, (1ULL << 55) - 120, (1ULL << 56) - 120, 1ULL << 60};
    for (size_t i = 0; i < WH_LENGTH(origins); i++) {
        uint64_t origin = origins[i];
        wh_stopwatch watch = 0;
        assert_int_equal(wh_stopwatch_read(watch, origin + 50), 0);
        wh_stopwatch_start(&watch, origin + 100);
        assert_int_equal(wh_stopwatch_read(watch, origin + 130), 30);
        wh_stopwatch_start(&watch, origin + 140);
        assert_int_equal(wh_stopwatch_read(watch, origin + 150), 50 + 10);
        wh_stopwatch_stop(&watch, origin + 160);
        wh_stopwatch_stop(&watch, origin + 200);
        assert_int_equal(wh_stopwatch_read(watch, origin + 9000), 100 + 20);
    }
}

static void a_stopwatch_has_room_for_255_intervals(UNUSED void **state)
{
    wh_stopwatch watch = 0;
    for (int i = 0; i < 255; i++)
        wh_stopwatch_start(&watch, WH_SECOND);
    assert_int_equal(wh_stopwatch_read(watch, 3601 * WH_SECOND), WH_SECOND * 3600 * 255);
}

static void a_stop_may_go_to_another_stopwatch(UNUSED void **state)
{
    wh_stopwatch starts = 0, stops = 0;
    wh_stopwatch_start(&starts, 100);
    wh_stopwatch_start(&starts, 200);
    wh_stopwatch_stop(&stops, 250);
    assert_int_equal(wh_stopwatch_read(starts + stops, 300), 150 + 100);
}

static void a_reading_just_before_the_start_is_zero(UNUSED void **state)
{
    wh_stopwatch watch = 0;
    wh_stopwatch_start(&watch, 100);
    assert_int_equal(wh_stopwatch_read(watch, 99), 0);
}

static void buckets_adjoin_and_are_at_most_an_eighth_wide(UNUSED void **state)
{
    assert_int_equal(wh_bucket_floor(0), 0);
    for (uint32_t bucket = 0; bucket < WH_BUCKETS; bucket++) {
        uint64_t first = wh_bucket_floor(bucket), next = wh_bucket_floor(bucket + 1);
        assert_in_range(next - first, 1, wh_max(1, first / 8));
        assert_int_equal(wh_bucket_of(first), bucket);
        assert_int_equal(wh_bucket_of(next - 1), bucket);
    }
}

static void the_last_bucket_takes_all_beyond_39_hours(UNUSED void **state)
{
    assert_int_equal(wh_bucket_floor(WH_BUCKETS) / WH_SECOND / 3600, 39);
    assert_int_equal(wh_bucket_of(wh_bucket_floor(WH_BUCKETS)), WH_BUCKETS - 1);
    assert_int_equal(wh_bucket_of(UINT64_MAX), WH_BUCKETS - 1);
}

static void assert_copy(const char *from, size_t size, const char *expected)
{
    char to[size];
    memset(to, '?', size);
    wh_text_copy(to, size, from);
    assert_string_equal(to, expected);
}

static void text_is_cut_between_characters(UNUSED void **state)
{
    const char *const by_size[] = {"",     "a",    "a",    "aé",   "aé",    "aé",
                                   "aé追", "aé追", "aé追", "aé追", "aé追🔒", "aé追🔒"};
    for (size_t i = 0; i < WH_LENGTH(by_size); i++)
        assert_copy("aé追🔒", i + 1, by_size[i]);
    assert_copy("", 4, "");
}

static void invalid_text_is_copied_within_bounds(UNUSED void **state)
{
    assert_copy("\xff\x80", 3, "\xff\x80");
    assert_copy("\x80\x80\x80\x80", 3, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopwatch_adds_closed_and_open_intervals),
        cmocka_unit_test(a_stopwatch_has_room_for_255_intervals),
        cmocka_unit_test(a_stop_may_go_to_another_stopwatch),
        cmocka_unit_test(a_reading_just_before_the_start_is_zero),
        cmocka_unit_test(buckets_adjoin_and_are_at_most_an_eighth_wide),
        cmocka_unit_test(the_last_bucket_takes_all_beyond_39_hours),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(invalid_text_is_copied_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The count of missing children, which all the processes of a family share. */
#include "tests/unit/tracer/unit.h"
#include "tracer/base/clock.h"
#include "tracer/recorder/process.h"
#include "tracer/recorder/roll.h"
#include "tracer/state/notice.h"

struct wh_clock wh_clock;
__typeof__(wh_process) wh_process;

static uint64_t noticed_after_a_dormant_look(void)
{
    wh_notices[WH_LIMIT_CHILDREN] = 0;
    wh_roll_start();
    wh_roll_count_missing();
    wh_clock.recording = false;
    wh_roll_collect();
    wh_clock.recording = true;
    wh_roll_collect();
    wh_roll_collect();
    return wh_notices[WH_LIMIT_CHILDREN];
}

static void in_a_run_it_is_left_for_one_that_records(UNUSED void **state)
{
    wh_process.run = 1;
    assert_int_equal(noticed_after_a_dormant_look(), 1);
}

static void a_later_recording_misses_no_earlier_child(UNUSED void **state)
{
    wh_process.run = 0;
    assert_int_equal(noticed_after_a_dormant_look(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_a_run_it_is_left_for_one_that_records),
        cmocka_unit_test(a_later_recording_misses_no_earlier_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
